//! The tile driver: estimates for a block of queries against a block of leaves, register-blocked.
//!
//! Plain squares are estimated as ‖q‖² + ‖r‖² − 2q·r, one fused multiply-add for each axis. Over w
//! axes that is off by less than (2w + 16)·2⁻²⁴·(‖q‖² + ‖r‖²), so the norms are shrunk by that
//! share, and the estimate is then never too large. Where the leading axes carry most of the distance,
//! they are summed first, and a tile that they rule out goes no further.

use std::ops::Range;

use super::estimate::add_term;
use super::lanes::{LANES, Lanes, Line, Mask};
use super::margin::ROUNDING;
use super::{Estimator, Form, Leaves, Sketch};
use crate::data::Row;
use crate::numeric::{ones, unordered_sum};

/// Queries in a tile, which is four lines wide on AVX-512 and one elsewhere. With a sixth, AVX2
/// spills a sum in the inner loop, which halves its speed.
pub(crate) const HEIGHT: usize = 5;
pub(crate) const WIDTH: usize = 4;

/// What a block of estimates is folded into.
pub(crate) trait Reducer {
    /// An estimate matters if it is at most the limit of its query, or that of its lane.
    fn query_limit(&self, query: usize) -> f32;
    fn lane_limits(&self, leaf: usize) -> Line;
    /// A chance to ask for memory that will arrive while a tile of bytes is multiplied.
    #[inline(always)]
    fn before_tile<L: Lanes>(&mut self, _: L) {}
    /// Takes the live lanes that matter. The sketch's own estimates lie between `low` and `high`.
    fn take<L: Lanes>(
        &mut self,
        l: L,
        query: usize,
        leaf: usize,
        mask: Mask,
        low: Line,
        high: Line,
    );
}

/// Whether some estimate of a tile is within the limit of its query or its lane.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn any_matters<L: Lanes, R: Reducer, const W: usize>(
    l: L,
    lows: &[[Line; W]; HEIGHT],
    (queries, lane_limits): (&Range<usize>, &[Line; W]),
    reducer: &R,
) -> bool {
    let mut any = 0;
    for i in 0..HEIGHT {
        let mut least = lows[i][0];
        for j in 1..W {
            least = l.min(least, lows[i][j]);
        }
        let query = (queries.start + i).min(queries.end - 1);
        any |= l.at_most(least, l.splat(reducer.query_limit(query)));
    }
    for j in 0..W {
        let mut least = lows[0][j];
        for i in 1..HEIGHT {
            least = l.min(least, lows[i][j]);
        }
        any |= l.at_most(least, lane_limits[j]);
    }
    any != 0
}

/// Gives the reducer the lines of a tile that matter. Its leaves are those from `first` on.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn hand_over<L: Lanes, R: Reducer, const W: usize>(
    l: L,
    lows: &[[Line; W]; HEIGHT],
    (queries, lane_limits): (&Range<usize>, &[Line; W]),
    (first, live): (usize, [Mask; W]),
    high: impl Fn(usize, usize, Line) -> Line,
    reducer: &mut R,
) {
    let (mut masks, mut cells) = ([[0; W]; HEIGHT], 0u32);
    for i in 0..HEIGHT {
        let limit = l.splat(reducer.query_limit((queries.start + i).min(queries.end - 1)));
        for j in 0..W {
            masks[i][j] = live[j] & l.at_most(lows[i][j], l.max(limit, lane_limits[j]));
            cells |= u32::from(masks[i][j] != 0) << (i * W + j);
        }
    }
    cells &= (1 << (queries.len() * W)) - 1;
    let spilled = std::hint::black_box(*lows);
    for cell in ones(cells) {
        let (i, j) = (cell / W, cell % W);
        let low = spilled[i][j];
        reducer.take(
            l,
            queries.start + i,
            first + j,
            masks[i][j],
            low,
            high(i, j, low),
        );
    }
}

fn norm_error(width: usize) -> f64 {
    1.1 * (2 * width + 16) as f64 * ROUNDING
}

/// The shrunk squared norms over the leading axes and over the rest; 0 for other forms.
fn shrunk_norms(sketch: &Sketch, coordinates: &[f32]) -> [f32; 2] {
    if sketch.estimator().form != Form::Squares {
        return [0.0; 2];
    }
    <[&[f32]; 2]>::from(coordinates.split_at(sketch.leading_axes())).map(|part| {
        let norm = unordered_sum(part, part, |x, y| f64::from(x) * f64::from(y));
        (norm * (1.0 - norm_error(sketch.width()))) as f32
    })
}

/// A block of queries, packed for the driver.
pub(crate) struct QueryBlock {
    /// For each group of queries and each axis, their coordinates; times −2 for plain squares.
    groups: Vec<[f32; HEIGHT]>,
    norms: Vec<[[f32; HEIGHT]; 2]>,
    len: usize,
}

impl QueryBlock {
    pub fn of_rows(sketch: &Sketch, rows: &[Row]) -> Self {
        Self::new(sketch, rows.iter().map(|&row| sketch.query(row)))
    }

    pub fn new(sketch: &Sketch, queries: impl ExactSizeIterator<Item: AsRef<[f32]>>) -> Self {
        let (width, len) = (sketch.width(), queries.len());
        let n_groups = len.div_ceil(HEIGHT);
        let squares = sketch.estimator().form == Form::Squares;
        let mut groups = vec![[0.0; HEIGHT]; n_groups * width];
        let mut norms = vec![[[0.0; HEIGHT]; 2]; n_groups];
        for (at, query) in queries.enumerate() {
            let query = query.as_ref();
            for (group, &x) in groups[at / HEIGHT * width..].iter_mut().zip(query) {
                group[at % HEIGHT] = if squares { -2.0 * x } else { x };
            }
            let [leading, rest] = &mut norms[at / HEIGHT];
            [leading[at % HEIGHT], rest[at % HEIGHT]] = shrunk_norms(sketch, query);
        }
        Self { groups, norms, len }
    }

    /// `(a, b)` such that a low estimate of x from a query seldom hides one above `a * x + b`.
    pub fn shortfall(&self, sketch: &Sketch, at: usize) -> (f32, f32) {
        let (share, [leading, rest]) = (
            4.0 * norm_error(sketch.width()) as f32,
            self.norms[at / HEIGHT],
        );
        (
            1.0 + share,
            share * (leading[at % HEIGHT] + rest[at % HEIGHT]),
        )
    }
}

/// The shrunk norms of each leaf's rows. They are 0 in a sketch of another form than plain squares.
#[derive(Clone, Debug)]
pub(crate) struct Norms(Vec<[Line; 2]>);

impl Norms {
    pub fn new(sketch: &Sketch, leaves: &Leaves) -> Self {
        let shrink = 1.0 - norm_error(sketch.width());
        let of_lines = |lines: &[Line]| {
            let mut sums = [0.0; LANES];
            for line in lines {
                (sums.iter_mut().zip(line.0))
                    .for_each(|(sum, x)| *sum += f64::from(x) * f64::from(x));
            }
            Line(sums.map(|sum| (sum * shrink) as f32))
        };
        let of_leaf = |leaf: usize| match sketch.estimator().form {
            Form::Squares => {
                <[&[Line]; 2]>::from(leaves.lines(leaf).split_at(sketch.leading_axes()))
                    .map(of_lines)
            }
            _ => [Line([0.0; LANES]); 2],
        };
        Self((0..leaves.len()).map(of_leaf).collect())
    }
}

/// Leaves made ready for the driver.
pub(crate) struct Tiles<'a> {
    estimator: Estimator<'a>,
    leaves: &'a Leaves,
    /// Empty if the estimates do not start from norms.
    norms: &'a [[Line; 2]],
    leading: usize,
    /// What the sum of two shrunk norms is multiplied by to bound an estimate's shortfall.
    shortfall: f32,
}

impl<'a> Tiles<'a> {
    /// `sketch` is that of the queries.
    pub fn new(sketch: &'a Sketch, leaves: &'a Leaves, norms: &'a Norms) -> Self {
        let (estimator, error) = (sketch.estimator(), norm_error(sketch.width()));
        Self {
            estimator,
            leaves,
            norms: if estimator.form == Form::Squares {
                &norms.0
            } else {
                &[]
            },
            shortfall: (2.1 * error / (1.0 - error)) as f32,
            leading: sketch.leading_axes(),
        }
    }

    /// Whether the error of the estimates is small enough for the bound above to hold.
    pub fn suit(sketch: &Sketch) -> bool {
        norm_error(sketch.width()) < 0.05
    }

    /// Folds every pair of a query and a row of these leaves into the reducer.
    #[inline(always)]
    pub fn fold<L: Lanes, R: Reducer>(
        &self,
        l: L,
        queries: &QueryBlock,
        leaves: Range<usize>,
        reducer: &mut R,
    ) {
        let mut leaf = leaves.start;
        while L::WIDE && leaf + WIDTH <= leaves.end {
            self.fold_strip::<L, R, WIDTH>(l, queries, leaf, reducer);
            leaf += WIDTH;
        }
        for leaf in leaf..leaves.end {
            self.fold_strip::<L, R, 1>(l, queries, leaf, reducer);
        }
    }

    /// Writes, for each leaf, the estimates from one group of queries. None is too large.
    #[inline(always)]
    pub fn store<L: Lanes>(
        &self,
        l: L,
        queries: &QueryBlock,
        group: usize,
        out: &mut [[Line; HEIGHT]],
    ) {
        let mut leaf = 0;
        while L::WIDE && leaf + WIDTH <= out.len() {
            self.store_strip::<L, WIDTH>(l, queries, (group, leaf), out);
            leaf += WIDTH;
        }
        for leaf in leaf..out.len() {
            self.store_strip::<L, 1>(l, queries, (group, leaf), out);
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn store_strip<L: Lanes, const W: usize>(
        &self,
        l: L,
        queries: &QueryBlock,
        (group, first): (usize, usize),
        out: &mut [[Line; HEIGHT]],
    ) {
        let width = self.estimator.caps.len();
        let [leading, rest] = queries.norms[group];
        let mut sums = [[l.splat(0.0); W]; HEIGHT];
        for j in 0..W {
            let norms = (self.norms.get(first + j)).map_or(l.splat(0.0), |n| l.add(n[0], n[1]));
            for i in 0..HEIGHT {
                sums[i][j] = l.add(norms, l.splat(leading[i] + rest[i]));
            }
        }
        let lines = std::array::from_fn(|j| self.leaves.lines(first + j));
        let sums = self.sum(l, sums, 0..width, &queries.groups[group * width..], lines);
        let out = &mut out[first..][..W];
        for j in 0..W {
            for i in 0..HEIGHT {
                out[j][i] = sums[i][j];
            }
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Constant indices keep the sums in registers.
    fn fold_strip<L: Lanes, R: Reducer, const W: usize>(
        &self,
        l: L,
        queries: &QueryBlock,
        first: usize,
        reducer: &mut R,
    ) {
        let width = self.estimator.caps.len();
        let lines: [&[Line]; W] = std::array::from_fn(|j| self.leaves.lines(first + j));
        let norms: [[Line; 2]; W] = std::array::from_fn(|j| {
            *self
                .norms
                .get(first + j)
                .unwrap_or(&[Line([0.0; LANES]); 2])
        });
        let mut lane_limits: [Line; W] = std::array::from_fn(|j| reducer.lane_limits(first + j));
        let live = std::array::from_fn(|j| self.leaves.live[first + j]);
        'tiles: for (group, (axes, query_norms)) in queries
            .groups
            .chunks_exact(width)
            .zip(&queries.norms)
            .enumerate()
        {
            let group = group * HEIGHT..queries.len.min((group + 1) * HEIGHT);
            let mut sums = [[l.splat(0.0); W]; HEIGHT];
            for stage in usize::from(self.leading == 0)..2 {
                for i in 0..HEIGHT {
                    for j in 0..W {
                        let both_norms = l.add(norms[j][stage], l.splat(query_norms[stage][i]));
                        sums[i][j] = l.add(sums[i][j], both_norms);
                    }
                }
                let part = if stage == 0 {
                    0..self.leading
                } else {
                    self.leading..width
                };
                sums = self.sum(l, sums, part, axes, lines);
                if !any_matters(l, &sums, (&group, &lane_limits), reducer) {
                    continue 'tiles;
                }
            }
            hand_over(
                l,
                &sums,
                (&group, &lane_limits),
                (first, live),
                #[inline(always)]
                |i: usize, j: usize, low| {
                    let query_norm = l.splat(query_norms[0][i] + query_norms[1][i]);
                    let both_norms = l.add(l.add(norms[j][0], norms[j][1]), query_norm);
                    l.mul_add(both_norms, l.splat(self.shortfall), low)
                },
                reducer,
            );
            lane_limits = std::array::from_fn(|j| reducer.lane_limits(first + j));
        }
    }

    /// Adds the terms of some axes to a tile.
    #[inline(always)]
    fn sum<L: Lanes, const W: usize>(
        &self,
        l: L,
        sums: [[Line; W]; HEIGHT],
        part: Range<usize>,
        axes: &[[f32; HEIGHT]],
        lines: [&[Line]; W],
    ) -> [[Line; W]; HEIGHT] {
        match self.estimator.form {
            Form::Squares => self.sum_as(l, Form::Squares, sums, part, axes, lines),
            Form::CappedSquares => self.sum_as(l, Form::CappedSquares, sums, part, axes, lines),
            Form::CappedSizes => self.sum_as(l, Form::CappedSizes, sums, part, axes, lines),
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn sum_as<L: Lanes, const W: usize>(
        &self,
        l: L,
        form: Form,
        mut sums: [[Line; W]; HEIGHT],
        part: Range<usize>,
        axes: &[[f32; HEIGHT]],
        mut lines: [&[Line]; W],
    ) -> [[Line; W]; HEIGHT] {
        // Equal lengths remove the bounds checks, for which every sum would be stored at each axis.
        let axes = &axes[part.clone()];
        let caps = &self.estimator.caps[part.start..][..axes.len()];
        for j in 0..W {
            lines[j] = &lines[j][part.start..][..axes.len()];
        }
        for axis in 0..axes.len() {
            let mut ys = [lines[0][axis]; W];
            for j in 1..W {
                ys[j] = lines[j][axis];
            }
            for i in 0..HEIGHT {
                let x = l.splat(axes[axis][i]);
                for j in 0..W {
                    let y = ys[j];
                    sums[i][j] = match form {
                        Form::Squares => l.mul_add(x, y, sums[i][j]),
                        _ => add_term(l, form, sums[i][j], l.sub(y, x), caps[axis]),
                    };
                }
            }
        }
        sums
    }
}
