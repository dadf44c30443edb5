//! Leaves in bytes, and the tile driver for them. It does what [`Tiles`](super::Tiles) does, in a
//! quarter of the memory and with wider margins.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Zeroable;

use super::lanes::{LANES, Lanes, Line, Words, lanes_of};
use super::products::{RowStep, STEP, StripStep, Sums, Tile};
use super::quantizer::Rounded;
use super::tiles::{HEIGHT, Reducer, WIDTH, any_matters, hand_over};
use super::{CodedRows, Leaves, Margin, Quantizer, Sketch};
use crate::Simd;
use crate::data::Row;
use crate::runtime::for_each;

/// What the bound needs of the rows of [`WIDTH`] leaves, apart from their codes.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Strip {
    scales: [Line; WIDTH],
    terms: [Line; WIDTH],
    /// Takes away what the raising of a query's codes adds to a product.
    start: [Words; WIDTH],
    /// For when the rows are queries too.
    rows: [[Rounded; LANES]; WIDTH],
}

#[derive(Clone, Debug)]
pub(crate) struct Codes {
    quantizer: Quantizer,
    strips: Vec<Strip>,
    /// Strip after strip.
    steps: Vec<StripStep>,
    n_steps: usize,
}

/// A block of queries, ready for the driver.
pub(crate) struct CodedQueries<'a> {
    coded: Cow<'a, CodedRows>,
    groups: Vec<Group>,
    len: usize,
}

/// The last query stands in for any that a group lacks.
struct Group {
    rows: [Row; HEIGHT],
    factors: [f32; HEIGHT],
    terms: [f32; HEIGHT],
}

impl<'a> CodedQueries<'a> {
    /// Some rows that are already rounded.
    pub fn of(coded: &'a CodedRows, rows: &[Row]) -> Self {
        Self::new(Cow::Borrowed(coded), rows.len(), |at| rows[at])
    }

    fn all(coded: CodedRows) -> Self {
        let len = coded.len();
        Self::new(Cow::Owned(coded), len, |at| at as Row)
    }

    fn new(coded: Cow<'a, CodedRows>, len: usize, row_at: impl Fn(usize) -> Row) -> Self {
        let group = |first: usize| {
            let rows = std::array::from_fn(|i| row_at((first + i).min(len - 1)));
            Group {
                rows,
                factors: rows.map(|row| coded.quantizer.factor(coded.rounded(row))),
                terms: rows.map(|row| coded.quantizer.term(coded.rounded(row))),
            }
        };
        let groups = (0..len).step_by(HEIGHT).map(group).collect();
        Self { coded, groups, len }
    }
}

impl Codes {
    /// The codes of the rows of `sketch` that `leaves` names.
    pub fn new(quantizer: Quantizer, sketch: &Sketch, leaves: &Leaves, simd: Simd) -> Self {
        let n_steps = sketch.width().div_ceil(STEP);
        Self::filled(quantizer, n_steps, leaves, |row, words| {
            quantizer.round(&sketch.row(row), bytemuck::cast_slice_mut(words), simd)
        })
    }

    /// The same for rows that are already rounded.
    pub fn of_coded(coded: &CodedRows, leaves: &Leaves) -> Self {
        Self::filled(coded.quantizer, coded.n_steps, leaves, |row, words| {
            words.copy_from_slice(coded.steps(row));
            coded.quantizer.lower(words);
            coded.rounded(row)
        })
    }

    fn filled(
        quantizer: Quantizer,
        n_steps: usize,
        leaves: &Leaves,
        round: impl Fn(Row, &mut [RowStep]) -> Rounded + Send + Sync,
    ) -> Self {
        let vacant = Strip {
            terms: [Line([f32::INFINITY; LANES]); WIDTH],
            ..Strip::zeroed()
        };
        let mut strips = vec![vacant; leaves.len().div_ceil(WIDTH)];
        let mut steps = vec![StripStep::zeroed(); strips.len() * n_steps];
        let raise = quantizer.largest + 1;
        let tasks = strips.iter_mut().zip(steps.chunks_mut(n_steps)).enumerate();
        for_each(tasks, |(at, (strip, steps))| {
            let mut words = vec![[0u32; 2]; n_steps];
            for (j, leaf) in (at * WIDTH..leaves.len()).take(WIDTH).enumerate() {
                for lane in lanes_of(leaves.live[leaf]) {
                    let row = round(leaves.members[leaf].rows.0[lane], &mut words);
                    for (step, words) in steps.iter_mut().zip(&words) {
                        [step[0][j].0[lane], step[1][j].0[lane]] = *words;
                    }
                    strip.rows[j][lane] = row;
                    strip.scales[j].0[lane] = row.scale;
                    strip.terms[j].0[lane] = quantizer.term(row);
                    strip.start[j].0[lane] = (-raise * row.sum) as u32;
                }
            }
        });
        Self {
            quantizer,
            strips,
            steps,
            n_steps,
        }
    }

    /// The number of leaves, with those that fill up the last strip.
    pub(super) fn n_lines(&self) -> usize {
        self.strips.len() * WIDTH
    }

    /// Takes the coordinates of each query in turn.
    pub fn pack(
        &self,
        queries: impl Iterator<Item: AsRef<[f32]>>,
        simd: Simd,
    ) -> CodedQueries<'static> {
        CodedQueries::all(CodedRows::few(
            (self.quantizer, self.n_steps),
            queries,
            |query, steps| {
                (self.quantizer).round(query.as_ref(), bytemuck::cast_slice_mut(steps), simd)
            },
        ))
    }

    /// As [`Self::pack`] for the rows of some of its leaves, which need not be rounded again.
    pub fn pack_own(&self, leaves: &Leaves, range: Range<usize>) -> CodedQueries<'static> {
        let slots =
            range.flat_map(|leaf| lanes_of(leaves.live[leaf]).map(move |lane| (leaf, lane)));
        let slots = slots.collect::<Vec<_>>().into_iter();
        CodedQueries::all(CodedRows::few(
            (self.quantizer, self.n_steps),
            slots,
            |(leaf, lane), steps| {
                let (at, j) = (leaf / WIDTH, leaf % WIDTH);
                for (step, [first, second]) in
                    steps.iter_mut().zip(&self.steps[at * self.n_steps..])
                {
                    *step = [first[j].0[lane], second[j].0[lane]];
                }
                self.strips[at].rows[j][lane]
            },
        ))
    }

    /// The estimates from a group of queries to a strip. `mul_add` takes their last step.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Constant indices keep the estimates in registers.
    fn multiply<L: Lanes>(
        &self,
        l: L,
        (coded, group): (&CodedRows, &Group),
        at: usize,
        sums: &mut Sums,
        mul_add: impl Fn(Line, Line, Line) -> Line,
    ) -> [[Line; WIDTH]; HEIGHT] {
        let (strip, mut queries) = (&self.strips[at], [&[][..]; HEIGHT]);
        for i in 0..HEIGHT {
            queries[i] = coded.steps(group.rows[i]);
        }
        let tile = Tile {
            queries,
            strip: &self.steps[at * self.n_steps..][..self.n_steps],
            start: &strip.start,
        };
        self.quantizer.multiplier.multiply(tile, sums);
        let mut estimates = [[l.splat(0.0); WIDTH]; HEIGHT];
        for i in 0..HEIGHT {
            for j in 0..WIDTH {
                let product = l.mul(l.to_floats(&sums[i][j]), strip.scales[j]);
                let both_terms = l.add(strip.terms[j], l.splat(group.terms[i]));
                estimates[i][j] = mul_add(product, l.splat(group.factors[i]), both_terms);
            }
        }
        estimates
    }

    /// A query's margin, and `(a, b)` such that a low estimate of x seldom hides one above `a * x + b`.
    pub fn errors(
        &self,
        sketch: &Sketch,
        queries: &CodedQueries<'_>,
        at: usize,
    ) -> (Margin, (f32, f32)) {
        let query = (queries.coded).rounded(queries.groups[at / HEIGHT].rows[at % HEIGHT]);
        (
            sketch.margin_at_size(query.size()),
            self.quantizer.shortfall(query),
        )
    }

    /// Writes all estimates, [`Self::n_lines`] for each query in turn, and infinity where there is no
    /// row. No operation is fused, so they are the same on every instruction set.
    #[inline(always)]
    pub(super) fn store<L: Lanes>(&self, l: L, queries: &CodedQueries<'_>, out: &mut Vec<Line>) {
        let (mut sums, n_strips) = (Sums::zeroed(), self.strips.len());
        out.resize(
            queries.groups.len() * HEIGHT * self.n_lines(),
            Line::zeroed(),
        );
        let out = out.as_chunks_mut::<WIDTH>().0;
        for at in 0..n_strips {
            for (first, group) in (0..).step_by(HEIGHT).zip(&queries.groups) {
                let estimates = self.multiply(
                    l,
                    (&queries.coded, group),
                    at,
                    &mut sums,
                    #[inline(always)]
                    |a, b, c| l.add(l.mul(a, b), c),
                );
                for (query, lines) in (first..).zip(estimates) {
                    out[query * n_strips + at] = lines;
                }
            }
        }
    }

    /// Folds every pair of a query and a row of these leaves into the reducer. The range starts at
    /// a multiple of [`WIDTH`], and ends at one or with the leaves.
    #[inline(always)]
    pub fn fold<L: Lanes, R: Reducer>(
        &self,
        l: L,
        queries: &CodedQueries<'_>,
        (leaves, range): (&Leaves, Range<usize>),
        reducer: &mut R,
    ) {
        let mut sums = Sums::zeroed();
        for first in range.step_by(WIDTH) {
            let (mut live, mut lane_limits) = ([0; WIDTH], [l.splat(f32::NEG_INFINITY); WIDTH]);
            for j in 0..WIDTH.min(leaves.len() - first) {
                (live[j], lane_limits[j]) =
                    (leaves.live[first + j], reducer.lane_limits(first + j));
            }
            for (at, group) in queries.groups.iter().enumerate() {
                reducer.before_tile(l);
                let lows = self.multiply(
                    l,
                    (&queries.coded, group),
                    first / WIDTH,
                    &mut sums,
                    #[inline(always)]
                    |a, b, c| l.mul_add(a, b, c),
                );
                let queries = at * HEIGHT..queries.len.min((at + 1) * HEIGHT);
                if any_matters(l, &lows, (&queries, &lane_limits), reducer) {
                    let unbounded = |_, _, _| l.splat(f32::INFINITY);
                    hand_over(
                        l,
                        &lows,
                        (&queries, &lane_limits),
                        (first, live),
                        unbounded,
                        reducer,
                    );
                }
            }
        }
    }
}
