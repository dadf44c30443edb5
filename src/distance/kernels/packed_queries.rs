//! Estimates for sixteen queries at once, one in each lane.
//!
//! One query alone waits for each estimate before it knows where to go next. Sixteen near ones go
//! to nearly the same places, and their arithmetic is independent.

use super::estimate::add_term;
use super::lanes::{LANES, Lanes, Line};
use super::{Estimator, Form, Sketch, Span};

/// For each row of a leaf or child of a node, its estimates from the sixteen queries.
pub(crate) type Square = [Line; LANES];

pub(crate) struct PackedQueries<'a> {
    estimator: Estimator<'a>,
    /// One line for each axis.
    lines: Vec<Line>,
}

/// One axis of a leaf's rows or a node's boxes. `gap` is how far each query is from one of them.
trait OneAxis {
    fn gap<L: Lanes>(&self, l: L, lane: usize, x: Line) -> Line;
}

impl OneAxis for Line {
    #[inline(always)]
    fn gap<L: Lanes>(&self, l: L, lane: usize, x: Line) -> Line {
        l.sub(x, l.splat(self.0[lane]))
    }
}

impl OneAxis for Span {
    #[inline(always)]
    fn gap<L: Lanes>(&self, l: L, lane: usize, x: Line) -> Line {
        l.sub(
            x,
            l.max(
                l.min(x, l.splat(self.high.0[lane])),
                l.splat(self.low.0[lane]),
            ),
        )
    }
}

impl<'a> PackedQueries<'a> {
    pub fn new(sketch: &'a Sketch) -> Self {
        Self {
            estimator: sketch.estimator(),
            lines: vec![Line([0.0; LANES]); sketch.width()],
        }
    }

    /// Takes up to sixteen queries from [`Sketch::queries`]. Spare lanes keep what they held.
    #[inline(always)]
    pub fn load(&mut self, coordinates: &[f32]) {
        for (lane, query) in coordinates.chunks_exact(self.lines.len()).enumerate() {
            self.lines
                .iter_mut()
                .zip(query)
                .for_each(|(line, &x)| line.0[lane % LANES] = x);
        }
    }

    #[inline(always)]
    pub fn to_rows<L: Lanes>(&self, l: L, leaf: &[Line], out: &mut Square) {
        self.sum(l, leaf, out);
    }

    /// No estimate to a row in a box is below these, rounding aside.
    #[inline(always)]
    pub fn to_boxes<L: Lanes>(&self, l: L, boxes: &[Span], out: &mut Square) {
        self.sum(l, boxes, out);
    }

    /// No estimate to a row in this box is above these, rounding aside.
    #[inline(always)]
    pub fn across_box<L: Lanes>(&self, l: L, boxes: &[Span], lane: usize) -> Line {
        if self.estimator.form != Form::Squares {
            // Boxes leave missing values out.
            return l.splat(f32::MAX);
        }
        let mut sum = l.splat(0.0);
        for (&x, span) in self.lines.iter().zip(boxes) {
            let t = l.max(
                l.sub(x, l.splat(span.low.0[lane])),
                l.sub(l.splat(span.high.0[lane]), x),
            );
            sum = l.mul_add(t, t, sum);
        }
        sum
    }

    #[inline(always)]
    fn sum<L: Lanes, T: OneAxis>(&self, l: L, targets: &[T], out: &mut Square) {
        // As many sums at a time as fit the registers.
        if L::WIDE {
            self.sum_by::<L, T, 8>(l, targets, out);
        } else {
            self.sum_by::<L, T, 4>(l, targets, out);
        }
    }

    #[inline(always)]
    fn sum_by<L: Lanes, T: OneAxis, const N: usize>(&self, l: L, targets: &[T], out: &mut Square) {
        for (group, out) in out.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            // Hidden, or the groups would be unrolled to no gain.
            let first = std::hint::black_box(group) % (LANES / N) * N;
            *out = match self.estimator.form {
                Form::Squares => self.sum_as(l, Form::Squares, targets, first),
                Form::CappedSquares => self.sum_as(l, Form::CappedSquares, targets, first),
                Form::CappedSizes => self.sum_as(l, Form::CappedSizes, targets, first),
            };
        }
    }

    #[inline(always)]
    fn sum_as<L: Lanes, T: OneAxis, const N: usize>(
        &self,
        l: L,
        form: Form,
        targets: &[T],
        first: usize,
    ) -> [Line; N] {
        let mut sums = [l.splat(0.0); N];
        for ((&x, target), &cap) in self.lines.iter().zip(targets).zip(self.estimator.caps) {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum = add_term(l, form, *sum, target.gap(l, first + at, x), cap);
            }
        }
        sums
    }
}
