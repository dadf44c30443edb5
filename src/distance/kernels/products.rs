//! Exact dot products of bytes, for a tile of queries and leaves, on each instruction set.
//!
//! Rows are signed and queries unsigned, as x86 wants. A leaf holds four axes of a row in each word.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256i, __m512i, _mm512_dpbusd_epi32};

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use super::lanes::Words;
use super::tiles::{HEIGHT, WIDTH};
use crate::Simd;

/// The axes that one step multiplies: two words of each row.
pub(super) const STEP: usize = 8;

/// One step's axes of one row.
pub(super) type RowStep = [u32; 2];
/// One step's axes, for each leaf of a strip.
pub(super) type StripStep = [[Words; WIDTH]; 2];
/// A sum for each pair, in two's complement.
pub(super) type Sums = [[Words; WIDTH]; HEIGHT];

/// The instructions that multiply bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Multiplier {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Vnni(archmage::X64V4xToken),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Multiplier {
    pub fn of(simd: Simd) -> Self {
        match simd.0 {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => {
                archmage::SimdToken::summon().map_or(Self::Avx512(simd), Self::Vnni)
            }
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => Self::Avx2(simd),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon(simd) => Self::Neon(simd),
            _ => Self::Scalar,
        }
    }

    /// The greatest size of a code. A query's codes are raised by one more than this. Without VNNI,
    /// four products are added up in sixteen bits, which leaves seven for a code.
    pub fn largest(self) -> i32 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(_) => 127,
            _ => 63,
        }
    }

    /// Its rough time for a pair, as a share of that in f32.
    pub fn cost(self) -> f64 {
        match self {
            Self::Scalar => 1.0,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) | Self::Avx512(_) => 0.45,
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(_) => 0.27,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 0.75,
        }
    }

    /// Writes each pair's dot product, plus what its row starts from.
    #[inline]
    pub fn multiply(self, tile: Tile<'_>, sums: &mut Sums) {
        match self {
            Self::Scalar => tile.multiply::<i32, 1>(sums, |sum, rows, query| {
                let pairs = cast::<_, [i8; STEP]>(rows).into_iter();
                let products = pairs.zip(cast::<_, [u8; STEP]>([query.0, query.1]));
                products.fold(sum, |sum, (x, y)| sum + i32::from(x) * i32::from(y))
            }),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => with_avx2(simd, tile, sums),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => with_avx512(simd, tile, sums),
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(token) => with_vnni(token, tile, sums),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => with_neon(simd, tile, sums),
        }
    }
}

/// A group of queries and a strip of leaves, with as many steps each.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    pub queries: [&'a [RowStep]; HEIGHT],
    pub strip: &'a [StripStep],
    pub start: &'a [Words; WIDTH],
}

impl Tile<'_> {
    /// Works on `N` registers of rows at a time. `step` adds one step's products to a register of sums.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Constant indices keep the sums in registers.
    fn multiply<R: Pod, const N: usize>(
        self,
        out: &mut Sums,
        step: impl Fn(R, [R; 2], (u32, u32)) -> R,
    ) {
        // Equal lengths remove the bounds checks.
        let mut queries = self.queries;
        for i in 0..HEIGHT {
            queries[i] = &queries[i][..self.strip.len()];
        }
        for (part, &start) in cast_slice::<_, R>(self.start)
            .as_chunks::<N>()
            .0
            .iter()
            .enumerate()
        {
            let mut sums = [start; HEIGHT];
            for at in 0..self.strip.len() {
                let [first, second] = &self.strip[at];
                let first = cast_slice::<_, R>(first).as_chunks::<N>().0[part];
                let second = cast_slice::<_, R>(second).as_chunks::<N>().0[part];
                for i in 0..HEIGHT {
                    for j in 0..N {
                        sums[i][j] = step(sums[i][j], [first[j], second[j]], queries[i][at].into());
                    }
                }
            }
            for i in 0..HEIGHT {
                cast_slice_mut::<_, R>(&mut out[i]).as_chunks_mut::<N>().0[part] = sums[i];
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[archmage::arcane]
fn with_vnni(_: archmage::X64V4xToken, tile: Tile<'_>, sums: &mut Sums) {
    tile.multiply::<__m512i, 4>(sums, |sum, rows, query| {
        let sum = _mm512_dpbusd_epi32(sum, cast([query.0; 16]), rows[0]);
        _mm512_dpbusd_epi32(sum, cast([query.1; 16]), rows[1])
    });
}

#[cfg(target_arch = "x86_64")]
fn with_avx512(simd: pulp::x86::V4, tile: Tile<'_>, sums: &mut Sums) {
    let (words, bytes) = (simd.avx512f, simd.avx512bw);
    simd.vectorize(
        #[inline(always)]
        || {
            tile.multiply::<__m512i, 2>(
                sums,
                #[inline(always)]
                |sum, rows, query| {
                    let pairs = bytes._mm512_add_epi16(
                        bytes._mm512_maddubs_epi16(cast([query.0; 16]), rows[0]),
                        bytes._mm512_maddubs_epi16(cast([query.1; 16]), rows[1]),
                    );
                    words._mm512_add_epi32(sum, bytes._mm512_madd_epi16(pairs, cast([1i16; 32])))
                },
            );
        },
    );
}

#[cfg(target_arch = "x86_64")]
fn with_avx2(simd: pulp::x86::V3, tile: Tile<'_>, sums: &mut Sums) {
    let avx2 = simd.avx2;
    simd.vectorize(
        #[inline(always)]
        || {
            tile.multiply::<__m256i, 1>(
                sums,
                #[inline(always)]
                |sum, rows, query| {
                    let pairs = avx2._mm256_add_epi16(
                        avx2._mm256_maddubs_epi16(cast([query.0; 8]), rows[0]),
                        avx2._mm256_maddubs_epi16(cast([query.1; 8]), rows[1]),
                    );
                    avx2._mm256_add_epi32(sum, avx2._mm256_madd_epi16(pairs, cast([1i16; 16])))
                },
            );
        },
    );
}

/// Stable Rust has no `sdot`, so this widens. Seven-bit queries are valid signed bytes too.
#[cfg(target_arch = "aarch64")]
fn with_neon(simd: pulp::aarch64::Neon, tile: Tile<'_>, sums: &mut Sums) {
    use std::arch::aarch64::{int8x8_t, int32x4_t};

    let neon = simd.neon;
    tile.multiply::<int32x4_t, 2>(
        sums,
        #[inline(always)]
        |sum, rows, query| {
            let [first, second]: [[int8x8_t; 2]; 2] = cast(rows);
            let products = |half: usize| {
                let products = neon.vmull_s8(first[half], cast([query.0; 2]));
                neon.vmlal_s8(products, second[half], cast([query.1; 2]))
            };
            neon.vpadalq_s16(sum, neon.vpaddq_s16(products(0), products(1)))
        },
    );
}

#[cfg(test)]
mod tests {
    use bytemuck::{Zeroable, cast, cast_slice_mut};

    use super::{HEIGHT, Multiplier, RowStep, Simd, StripStep, Sums, Tile, WIDTH, Words};
    use crate::rng::Rng;

    #[test]
    fn every_multiplier_gives_the_exact_sums_up_to_its_largest_codes() {
        let multipliers = Simd::available().into_iter().map(Multiplier::of);
        #[cfg(target_arch = "x86_64")]
        let multipliers = multipliers.chain(pulp::x86::V4::try_new().map(Multiplier::Avx512));
        let mut rng = Rng::new(0);
        for (multiplier, extreme) in multipliers.flat_map(|m| [(m, 0.0), (m, 1.0)]) {
            let largest = multiplier.largest();
            let mut code = || {
                let any = rng.below(2 * largest as usize + 1) as i32 - largest;
                if rng.chance(extreme) {
                    largest * any.signum()
                } else {
                    any
                }
            };
            let (mut queries, mut strip) =
                ([[RowStep::zeroed(); 9]; HEIGHT], [StripStep::zeroed(); 9]);
            cast_slice_mut(&mut queries).fill_with(|| (code() + largest + 1) as u8);
            cast_slice_mut(&mut strip).fill_with(|| code() as i8);
            let (start, mut sums) = (&[Words([7; 16]); WIDTH], Sums::zeroed());
            multiplier.multiply(
                Tile {
                    queries: queries.each_ref().map(|query| &query[..]),
                    strip: &strip,
                    start,
                },
                &mut sums,
            );

            for (i, j, lane) in (0..HEIGHT * WIDTH * 16).map(|at| (at / 64, at / 16 % 4, at % 16)) {
                let mut expected = 7;
                for (step, word) in (0..18).map(|at| (at / 2, at % 2)) {
                    let x: [u8; 4] = cast(queries[i][step][word]);
                    let y: [i8; 4] = cast(strip[step][word][j].0[lane]);
                    (0..4).for_each(|at| expected += i32::from(x[at]) * i32::from(y[at]));
                }
                assert_eq!(sums[i][j].0[lane] as i32, expected, "{multiplier:?}");
            }
        }
    }
}
