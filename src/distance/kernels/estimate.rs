//! Estimated distances from one sketched row to sixteen rows, or to sixteen boxes.

use super::lanes::{LANES, Lanes, Line};

/// How the differences along a sketch's axes add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Σ t².
    Squares,
    /// Σ min(t², cap). The cap is what a missing value or another category adds.
    CappedSquares,
    /// Σ min(|t|, cap).
    CappedSizes,
}

/// A form, with one cap for each axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimator<'a> {
    pub form: Form,
    pub caps: &'a [f32],
}

#[inline(always)]
pub(super) fn add_term<L: Lanes>(l: L, form: Form, sum: Line, t: Line, cap: f32) -> Line {
    match form {
        Form::Squares => l.mul_add(t, t, sum),
        Form::CappedSquares => l.add(sum, l.min(l.mul(t, t), l.splat(cap))),
        Form::CappedSizes => l.add(sum, l.min(l.abs(t), l.splat(cap))),
    }
}

/// One axis of a leaf's rows or a node's boxes. `gap` is how far a query is from each of them.
trait OneAxis {
    fn gap<L: Lanes>(&self, l: L, x: Line) -> Line;
}

impl OneAxis for Line {
    #[inline(always)]
    fn gap<L: Lanes>(&self, l: L, x: Line) -> Line {
        l.sub(*self, x)
    }
}

/// The least and the greatest coordinate in each of sixteen boxes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub low: Line,
    pub high: Line,
}

impl OneAxis for Span {
    #[inline(always)]
    fn gap<L: Lanes>(&self, l: L, x: Line) -> Line {
        l.sub(x, l.max(l.min(x, self.high), self.low))
    }
}

impl Estimator<'_> {
    /// The estimate to each row of a leaf.
    #[inline(always)]
    pub fn to_rows<L: Lanes>(self, l: L, query: &[f32], leaf: &[Line]) -> Line {
        self.sum(l, query, leaf)
    }

    /// The capped squares between two points, which is good enough to order them by.
    pub fn roughly(self, one: &[f32], other: &[f32]) -> f32 {
        let mut sums = [0.0; LANES];
        for ((xs, ys), caps) in one
            .chunks(LANES)
            .zip(other.chunks(LANES))
            .zip(self.caps.chunks(LANES))
        {
            for ((sum, cap), (x, y)) in sums.iter_mut().zip(caps).zip(xs.iter().zip(ys)) {
                let square = (x - y) * (x - y);
                *sum += if square < *cap { square } else { *cap };
            }
        }
        sums.iter().sum()
    }

    /// No estimate to a row in a box is below this, rounding aside.
    #[inline(always)]
    pub fn to_boxes<L: Lanes>(self, l: L, query: &[f32], boxes: &[Span]) -> Line {
        self.sum(l, query, boxes)
    }

    #[inline(always)]
    fn sum<L: Lanes, T: OneAxis>(self, l: L, query: &[f32], targets: &[T]) -> Line {
        // Each arm gets its own loop, with the form a constant.
        match self.form {
            Form::Squares => self.sum_as(l, Form::Squares, query, targets),
            Form::CappedSquares => self.sum_as(l, Form::CappedSquares, query, targets),
            Form::CappedSizes => self.sum_as(l, Form::CappedSizes, query, targets),
        }
    }

    /// Sketches have an even width, so that two sums can overlap their latencies.
    #[inline(always)]
    fn sum_as<L: Lanes, T: OneAxis>(self, l: L, form: Form, query: &[f32], targets: &[T]) -> Line {
        let (mut even, mut odd) = (l.splat(0.0), l.splat(0.0));
        let pairs = query
            .as_chunks::<2>()
            .0
            .iter()
            .zip(targets.as_chunks::<2>().0);
        for ((x, target), cap) in pairs.zip(self.caps.as_chunks::<2>().0) {
            even = add_term(l, form, even, target[0].gap(l, l.splat(x[0])), cap[0]);
            odd = add_term(l, form, odd, target[1].gap(l, l.splat(x[1])), cap[1]);
        }
        l.add(even, odd)
    }
}
