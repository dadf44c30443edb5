//! [`Lanes`] on AVX2 and AVX-512.

use std::arch::x86_64::{__m256d, __m512d, _MM_HINT_T0};

use bytemuck::Zeroable;
use pulp::x86::{V3, V4};
use pulp::{Simd, b16, cast, f32x8, f32x16, m32x8, u32x8};

use super::{Doubles, LANES, Lanes, Line, Mask, Words};

impl Lanes for V4 {
    const WIDE: bool = true;
    arithmetic!(f32x16, 1);

    #[inline(always)]
    fn prefetch<T: Copy>(self, cell: &T) {
        self.hint(cell);
    }
    #[inline(always)]
    fn hint<T>(self, cell: &T) {
        self.sse
            ._mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(cell).cast());
    }
    #[inline(always)]
    fn add_in_order(self, sums: Doubles, terms: &[Doubles; 8]) -> Doubles {
        let (f, rows): (_, [__m512d; 8]) = (self.avx512f, cast(*terms));
        // Each step pairs up runs of rows that are twice as long, until a register holds a column.
        let (mut twos, mut fours, mut columns) = (rows, rows, rows);
        for at in [0, 2, 4, 6] {
            twos[at] = f._mm512_unpacklo_pd(rows[at], rows[at + 1]);
            twos[at + 1] = f._mm512_unpackhi_pd(rows[at], rows[at + 1]);
        }
        for at in [0, 1, 4, 5] {
            fours[at] = f._mm512_shuffle_f64x2::<0x88>(twos[at], twos[at + 2]);
            fours[at + 2] = f._mm512_shuffle_f64x2::<0xDD>(twos[at], twos[at + 2]);
        }
        for at in 0..4 {
            columns[at] = f._mm512_shuffle_f64x2::<0x88>(fours[at], fours[at + 4]);
            columns[at + 4] = f._mm512_shuffle_f64x2::<0xDD>(fours[at], fours[at + 4]);
        }
        let mut sums = cast(sums);
        for column in columns {
            sums = f._mm512_add_pd(sums, column);
        }
        cast(sums)
    }
    #[inline(always)]
    fn at_most(self, a: Line, b: Line) -> Mask {
        self.cmp_le_f32x16(cast(a), cast(b)).0
    }
    #[inline(always)]
    fn equal(self, words: &Words, x: u32) -> Mask {
        self.cmp_eq_u32x16(cast(*words), self.splat_u32x16(x)).0
    }
    #[inline(always)]
    fn infinite_where_equal(self, a: Line, words: &Words, x: u32) -> Line {
        let equal = b16(Lanes::equal(self, words, x));
        cast(self.select_f32x16(equal, self.splat_f32x16(f32::INFINITY), cast(a)))
    }
    #[inline(always)]
    fn least(self, a: Line, mask: Mask) -> usize {
        let chosen = self.select_f32x16(b16(mask), cast(a), self.splat_f32x16(f32::INFINITY));
        let least = Lanes::splat(self, self.reduce_min_f32s(chosen));
        (self.at_most(a, least) & mask).trailing_zeros() as usize % LANES
    }
    #[inline(always)]
    fn to_floats(self, words: &Words) -> Line {
        cast(self.avx512f._mm512_cvtepi32_ps(cast(*words)))
    }
    #[inline(always)]
    fn compress(self, words: Words, mask: Mask, out: &mut [u32]) {
        let packed: [u32; LANES] =
            cast(self.avx512f._mm512_maskz_compress_epi32(mask, cast(words)));
        out[..LANES].copy_from_slice(&packed);
    }
    #[inline(always)]
    fn accumulate(self, sums: &mut Words, words: &Words, mask: Mask) {
        let added =
            self.avx512f
                ._mm512_mask_add_epi32(cast(*sums), mask, cast(*sums), cast(*words));
        *sums = cast(added);
    }
    #[inline(always)]
    fn accumulate_at_most(self, sums: &mut Words, words: &Words, a: Line, b: Line) {
        self.accumulate(sums, words, self.at_most(a, b));
    }
}

#[inline(always)]
fn bits(simd: V3, low: m32x8, high: m32x8) -> Mask {
    let (low, high) = (
        simd.avx._mm256_movemask_ps(cast(low)),
        simd.avx._mm256_movemask_ps(cast(high)),
    );
    (low | high << 8) as Mask
}

/// The inverse of [`bits`].
#[inline(always)]
fn flags(simd: V3, mask: Mask) -> [m32x8; 2] {
    let places = u32x8(1, 2, 4, 8, 16, 32, 64, 128);
    let (low, high) = (
        simd.splat_u32x8(mask.into()),
        simd.splat_u32x8((mask >> 8).into()),
    );
    [
        simd.cmp_eq_u32x8(simd.and_u32x8(low, places), places),
        simd.cmp_eq_u32x8(simd.and_u32x8(high, places), places),
    ]
}

#[inline(always)]
fn add_where(simd: V3, sums: &mut Words, words: &Words, flags: [m32x8; 2]) {
    let (old, words): ([u32x8; 2], [u32x8; 2]) = (cast(*sums), cast(*words));
    *sums = cast([
        simd.wrapping_add_u32x8(old[0], simd.and_u32x8(words[0], cast(flags[0]))),
        simd.wrapping_add_u32x8(old[1], simd.and_u32x8(words[1], cast(flags[1]))),
    ]);
}

/// For each byte, the places of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut left, mut at) = (byte as u8, 0);
        while left != 0 {
            table[byte][at] = left.trailing_zeros();
            (left, at) = (left & (left - 1), at + 1);
        }
        byte += 1;
    }
    table
};

impl Lanes for V3 {
    arithmetic!(f32x8, 2);

    #[inline(always)]
    fn prefetch<T: Copy>(self, cell: &T) {
        self.hint(cell);
    }
    #[inline(always)]
    fn hint<T>(self, cell: &T) {
        self.sse
            ._mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(cell).cast());
    }
    #[inline(always)]
    fn add_in_order(self, sums: Doubles, terms: &[Doubles; 8]) -> Doubles {
        let (avx, quarters): (_, [[[__m256d; 2]; 4]; 2]) = (self.avx, cast(*terms));
        let mut sums: [__m256d; 2] = cast(sums);
        for (half, side) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let [a, b, c, d] = quarters[half];
            let even = [
                avx._mm256_unpacklo_pd(a[side], b[side]),
                avx._mm256_unpacklo_pd(c[side], d[side]),
            ];
            let odd = [
                avx._mm256_unpackhi_pd(a[side], b[side]),
                avx._mm256_unpackhi_pd(c[side], d[side]),
            ];
            for column in [
                avx._mm256_permute2f128_pd::<0x20>(even[0], even[1]),
                avx._mm256_permute2f128_pd::<0x20>(odd[0], odd[1]),
                avx._mm256_permute2f128_pd::<0x31>(even[0], even[1]),
                avx._mm256_permute2f128_pd::<0x31>(odd[0], odd[1]),
            ] {
                sums[half] = avx._mm256_add_pd(sums[half], column);
            }
        }
        cast(sums)
    }
    #[inline(always)]
    fn at_most(self, a: Line, b: Line) -> Mask {
        let (a, b): ([f32x8; 2], [f32x8; 2]) = (cast(a), cast(b));
        bits(
            self,
            self.cmp_le_f32x8(a[0], b[0]),
            self.cmp_le_f32x8(a[1], b[1]),
        )
    }
    #[inline(always)]
    fn equal(self, words: &Words, x: u32) -> Mask {
        let (words, x): ([u32x8; 2], _) = (cast(*words), self.splat_u32x8(x));
        bits(
            self,
            self.cmp_eq_u32x8(words[0], x),
            self.cmp_eq_u32x8(words[1], x),
        )
    }
    #[inline(always)]
    fn least(self, a: Line, mask: Mask) -> usize {
        let (parts, flags): ([f32x8; 2], _) = (cast(a), flags(self, mask));
        let infinity = self.splat_f32x8(f32::INFINITY);
        let least = self.reduce_min_f32s(self.min_f32x8(
            self.select_f32x8(flags[0], parts[0], infinity),
            self.select_f32x8(flags[1], parts[1], infinity),
        ));
        (self.at_most(a, Lanes::splat(self, least)) & mask).trailing_zeros() as usize % LANES
    }
    #[inline(always)]
    fn to_floats(self, words: &Words) -> Line {
        let ([low, high], avx): ([u32x8; 2], _) = (cast(*words), self.avx);
        cast([
            avx._mm256_cvtepi32_ps(cast(low)),
            avx._mm256_cvtepi32_ps(cast(high)),
        ])
    }
    #[inline(always)]
    fn compress(self, words: Words, mask: Mask, out: &mut [u32]) {
        let (halves, out, mut at): ([u32x8; 2], _, _) = (cast(words), &mut out[..LANES], 0);
        for (half, mask) in halves.into_iter().zip(mask.to_le_bytes()) {
            let order = cast(SET_BITS[usize::from(mask)]);
            let packed: [u32; 8] = cast(self.avx2._mm256_permutevar8x32_epi32(cast(half), order));
            out[at..][..8].copy_from_slice(&packed);
            at += mask.count_ones() as usize;
        }
    }
    #[inline(always)]
    fn accumulate(self, sums: &mut Words, words: &Words, mask: Mask) {
        add_where(self, sums, words, flags(self, mask));
    }
    #[inline(always)]
    fn accumulate_at_most(self, sums: &mut Words, words: &Words, a: Line, b: Line) {
        let (a, b): ([f32x8; 2], [f32x8; 2]) = (cast(a), cast(b));
        let flags = [self.cmp_le_f32x8(a[0], b[0]), self.cmp_le_f32x8(a[1], b[1])];
        add_where(self, sums, words, flags);
    }
}
