//! Sixteen f32 lanes, on each instruction set. Kernels are written once against [`Lanes`].

use bytemuck::{Pod, Zeroable};

use crate::Simd;
use crate::numeric::ones;

/// The number of lanes in a line, and so of rows in a leaf and children in a node.
pub(crate) const LANES: usize = 16;

/// One bit for each lane.
pub(crate) type Mask = u16;

/// One f32 for each lane, in one cache line. Never NaN.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f32; LANES]);

/// One u32 for each lane.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Words(pub [u32; LANES]);

/// Eight f64, which exact sums are taken in.
pub(crate) type Doubles = [f64; 8];

/// The set lanes, lowest first.
#[inline(always)]
pub(crate) fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> {
    // The remainder changes nothing, but spares the bounds checks.
    ones(mask).map(|lane| lane % LANES)
}

/// The mask of the first `count` lanes.
pub(crate) fn first_lanes(count: usize) -> Mask {
    ((1u32 << count.min(LANES)) - 1) as Mask
}

/// Lane-wise operations. The defaults are plain scalar code.
pub(crate) trait Lanes: Copy {
    /// Whether a line is one register, so that a tile can be four lines wide.
    const WIDE: bool = false;

    #[inline(always)]
    fn splat(self, x: f32) -> Line {
        Line([x; LANES])
    }
    #[inline(always)]
    fn add(self, a: Line, b: Line) -> Line {
        each(a, b, |a, b| a + b)
    }
    #[inline(always)]
    fn sub(self, a: Line, b: Line) -> Line {
        each(a, b, |a, b| a - b)
    }
    #[inline(always)]
    fn mul(self, a: Line, b: Line) -> Line {
        each(a, b, |a, b| a * b)
    }
    #[inline(always)]
    fn min(self, a: Line, b: Line) -> Line {
        each(a, b, |a, b| if a < b { a } else { b })
    }
    #[inline(always)]
    fn max(self, a: Line, b: Line) -> Line {
        each(a, b, |a, b| if a > b { a } else { b })
    }
    #[inline(always)]
    fn abs(self, a: Line) -> Line {
        each(a, a, |a, _| a.abs())
    }
    /// `a * b + c`, fused or not.
    #[inline(always)]
    fn mul_add(self, a: Line, b: Line, c: Line) -> Line {
        self.add(self.mul(a, b), c)
    }
    /// The lanes where `a <= b`.
    #[inline(always)]
    fn at_most(self, a: Line, b: Line) -> Mask {
        (0..LANES).fold(0, |mask, lane| {
            mask | Mask::from(a.0[lane] <= b.0[lane]) << lane
        })
    }
    /// The lanes that hold `x`.
    #[inline(always)]
    fn equal(self, words: &Words, x: u32) -> Mask {
        (0..LANES).fold(0, |mask, lane| {
            mask | Mask::from(words.0[lane] == x) << lane
        })
    }
    /// `a`, with infinity in the lanes where `words` holds `x`.
    #[inline(always)]
    fn infinite_where_equal(self, mut a: Line, words: &Words, x: u32) -> Line {
        for lane in 0..LANES {
            a.0[lane] = if words.0[lane] == x {
                f32::INFINITY
            } else {
                a.0[lane]
            };
        }
        a
    }
    /// The lane of `mask`, which is not empty, with the least value.
    #[inline(always)]
    fn least(self, a: Line, mask: Mask) -> usize {
        let first = mask.trailing_zeros() as usize % LANES;
        lanes_of(mask).fold(
            first,
            |best, lane| if a.0[lane] < a.0[best] { lane } else { best },
        )
    }
    /// Adds each row's terms to its sum, one after the other.
    #[inline(always)]
    fn add_in_order(self, mut sums: Doubles, terms: &[Doubles; 8]) -> Doubles {
        for column in 0..8 {
            (sums.iter_mut().zip(terms)).for_each(|(sum, terms)| *sum += terms[column]);
        }
        sums
    }
    /// Asks for the cache line that holds this, without waiting for it where that can be done.
    #[inline(always)]
    fn prefetch<T: Copy>(self, cell: &T) {
        std::hint::black_box(*cell);
    }
    /// As [`Self::prefetch`] for what cannot be copied. It does nothing where it would have to wait.
    #[inline(always)]
    fn hint<T>(self, _: &T) {}
    /// Words in two's complement, as floats.
    #[inline(always)]
    fn to_floats(self, words: &Words) -> Line {
        let mut floats = Line::zeroed();
        for lane in 0..LANES {
            floats.0[lane] = words.0[lane] as i32 as f32;
        }
        floats
    }
    /// Writes the lanes of `mask` to the start of `out`, and may spoil the rest of its first sixteen.
    #[inline(always)]
    fn compress(self, words: Words, mask: Mask, out: &mut [u32]) {
        (out.iter_mut().zip(lanes_of(mask))).for_each(|(out, lane)| *out = words.0[lane]);
    }
    /// Adds `words` to `sums` in the lanes where `a <= b`.
    #[inline(always)]
    fn accumulate_at_most(self, sums: &mut Words, words: &Words, a: Line, b: Line) {
        for lane in 0..LANES {
            let chosen = if a.0[lane] <= b.0[lane] {
                words.0[lane]
            } else {
                0
            };
            sums.0[lane] = sums.0[lane].wrapping_add(chosen);
        }
    }
    /// Adds the lanes of `mask` to `sums`.
    #[inline(always)]
    fn accumulate(self, sums: &mut Words, words: &Words, mask: Mask) {
        for lane in 0..LANES {
            let chosen = if u32::from(mask) & (1 << lane) == 0 {
                0
            } else {
                words.0[lane]
            };
            sums.0[lane] = sums.0[lane].wrapping_add(chosen);
        }
    }
}

#[inline(always)]
fn each(mut a: Line, b: Line, op: impl Fn(f32, f32) -> f32) -> Line {
    for lane in 0..LANES {
        a.0[lane] = op(a.0[lane], b.0[lane]);
    }
    a
}

impl Lanes for pulp::Scalar {}

/// The arithmetic of [`Lanes`], on a line cut into `$parts` registers.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! arithmetic {
    ($register:ty, $parts:literal) => {
        #[inline(always)]
        fn splat(self, x: f32) -> Line {
            pulp::cast([pulp::Simd::splat_f32s(self, x); $parts])
        }
        arithmetic!($register, $parts, add = add_f32s(a, b));
        arithmetic!($register, $parts, sub = sub_f32s(a, b));
        arithmetic!($register, $parts, mul = mul_f32s(a, b));
        arithmetic!($register, $parts, min = min_f32s(a, b));
        arithmetic!($register, $parts, max = max_f32s(a, b));
        arithmetic!($register, $parts, abs = abs_f32s(a));
        arithmetic!($register, $parts, mul_add = mul_add_f32s(a, b, c));
    };
    ($register:ty, $parts:literal, $name:ident = $op:ident($($operand:ident),+)) => {
        #[inline(always)]
        fn $name(self, $($operand: Line),+) -> Line {
            $(let $operand: [$register; $parts] = pulp::cast($operand);)+
            let mut result = [<$register>::zeroed(); $parts];
            for part in 0..$parts {
                result[part] = pulp::Simd::$op(self, $($operand[part]),+);
            }
            pulp::cast(result)
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {
    arithmetic!(pulp::f32x4, 4);
}

/// Work that is compiled once for each instruction set. `run` must be `#[inline(always)]`.
pub(crate) trait Kernel {
    type Output;
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// Asks for every cache line of some bytes.
pub(crate) struct Prefetch<'a>(pub &'a [u8]);

impl Kernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        for byte in self.0.iter().step_by(size_of::<Line>()) {
            l.prefetch(byte);
        }
    }
}

struct Enabled<K, L>(K, L);

impl<K: Kernel, L: Lanes> pulp::WithSimd for Enabled<K, L> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> K::Output {
        self.0.run(self.1)
    }
}

impl Simd {
    #[inline]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => pulp::Simd::vectorize(simd, Enabled(kernel, simd)),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => pulp::Simd::vectorize(simd, Enabled(kernel, simd)),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon(simd) => pulp::Simd::vectorize(simd, Enabled(kernel, simd)),
            _ => kernel.run(pulp::Scalar),
        }
    }
}
