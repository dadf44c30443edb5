//! Points scattered around the rows, known only by their distances.
//!
//! A probe is z = a + s(b − a) − t(c − a), for a row a and two of its neighbours. Its squared
//! distance to any row is the same mixture of theirs, plus a constant. So probes need no
//! coordinates, and serve every metric and kind of column.

use std::ops::Range;

use rayon::prelude::*;

use super::PackedNeighbor;
use super::neighborhoods::Neighborhoods;
use crate::Metric;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;

/// The rows that a [`DistanceBlock`] measures at once.
pub(crate) const BLOCK: usize = 64;
/// s and t. The squares of the three rows' shares add up to about 1, so probes spread like the rows.
const TOWARD: f32 = 0.67;
const AWAY: f32 = 0.4;
/// Every other probe draws on only this many neighbours, for the sake of fine detail.
const CLOSE_NEIGHBORS: usize = 10;
/// Beyond this many rows, the rows themselves are enough, and serve as the probes.
const PLENTIFUL_ROWS: usize = 25_000;
const PART_ROWS: usize = 8192;
/// From this many columns for each probe of a row, [`DistanceUnit::rank`] does not pack rows.
const IN_PLACE_FROM: usize = 16;
/// Sums of a few squares this large still fit an f32.
const LARGEST_SQUARE: f64 = 1e30;

/// Turns distances into squared distances of about 1 between two random rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DistanceUnit {
    factor: f64,
    /// Manhattan and cosine distances are squared distances already, in some Euclidean space.
    needs_squaring: bool,
}

impl DistanceUnit {
    /// Takes the median distance between successive rows of a random order as the unit.
    pub fn of(engine: &Engine, shuffled: &[Row]) -> Self {
        let pairs = shuffled.windows(2).take(1024);
        let rdists = pairs.map(|pair| engine.points().rdist(pair[0], pair[1]));
        let mut rdists: Vec<ReducedDistance> = rdists.filter(|rdist| rdist.0.is_normal()).collect();
        rdists.sort_unstable();
        Self {
            factor: rdists
                .get(rdists.len() / 2)
                .map_or(1.0, |median| 1.0 / median.0),
            needs_squaring: engine.metric() == Metric::Precomputed,
        }
    }

    #[inline(always)]
    pub fn square(self, rdist: ReducedDistance) -> f64 {
        let x = rdist.0 * self.factor;
        let x = if self.needs_squaring { x * x } else { x };
        if x < LARGEST_SQUARE {
            x
        } else {
            LARGEST_SQUARE
        }
    }

    /// For each of one row's probes in turn, shows `read` the places in `rows`, nearest first.
    pub fn rank(
        self,
        engine: &Engine,
        probes: &[Probe],
        rows: &[Row],
        mut read: impl FnMut(usize, &[PackedNeighbor]),
    ) {
        let (points, simd) = (engine.points(), engine.context().simd());
        // Packing wide rows takes longer than measuring them a few times where they lie.
        let in_place = points.is_plain() && points.width() >= IN_PLACE_FROM * probes.len();
        let (packed, mut scratch) = ((!in_place).then(|| engine.pack(rows)), Vec::new());
        let mut measure = |from: Row, rdists: &mut Vec<ReducedDistance>| match &packed {
            Some(packed) => packed.rdists_from(from, rdists),
            None => points.rdists_across((from, &mut scratch), (points, rows), rdists, simd),
        };
        let mut rdists = [Vec::new(), Vec::new(), Vec::new()];
        measure(probes[0].anchor, &mut rdists[0]);
        let mut order = Vec::with_capacity(rows.len());
        for (turn, probe) in probes.iter().enumerate() {
            measure(probe.toward, &mut rdists[1]);
            measure(probe.away, &mut rdists[2]);
            order.clear();
            order.extend((0..rows.len()).map(|at| {
                let square = |of: usize| self.square(rdists[of][at]) as f32;
                PackedNeighbor::new(Probe::square(square(0), square(1), square(2)), at as Row)
            }));
            order.sort_unstable();
            read(turn, &order);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    /// The row that the probe was made from. It never answers the probe, as that would be like
    /// testing on a training row.
    pub anchor: Row,
    pub toward: Row,
    pub away: Row,
    /// The term of the squared distance that is the same for every row.
    pub offset: f32,
}

impl Probe {
    /// The squared distance to a row, less the offset, from those of the probe's three rows.
    #[inline(always)]
    pub fn square(anchor: f32, toward: f32, away: f32) -> f32 {
        anchor + TOWARD * (toward - anchor) - AWAY * (away - anchor)
    }
}

/// The same number of probes for each row, row after row.
#[derive(Debug)]
pub(crate) struct Probes {
    pub all: Vec<Probe>,
    pub per_row: usize,
    pub unit: DistanceUnit,
}

impl Probes {
    pub fn scatter(
        engine: &Engine,
        neighbors: &Neighborhoods,
        unit: DistanceUnit,
        rng: &mut Rng,
    ) -> Self {
        let n = engine.labels().n_rows();
        let per_row = if n > PLENTIFUL_ROWS {
            1
        } else {
            (24_000 / n).clamp(2, 8).max(8000 / n).min(16)
        };
        let mut all = Vec::with_capacity(n * per_row);
        for anchor in 0..n as Row {
            let every = neighbors.of(anchor);
            for turn in 0..per_row {
                // In a tiny table, a neighbourhood must not be most of the rows.
                let reach = if turn % 2 == 0 {
                    CLOSE_NEIGHBORS.min(n / 6)
                } else {
                    n / 2
                };
                let near = &every[..every.len().min(reach.max(2))];
                let mut probe = Probe {
                    anchor,
                    toward: anchor,
                    away: anchor,
                    offset: 0.0,
                };
                if per_row > 1 && near.len() > 1 {
                    let first = rng.below(near.len());
                    let second = (first + 1 + rng.below(near.len() - 1)) % near.len();
                    let (b, c) = (near[first], near[second]);
                    let [ab, ac, bc] = [(anchor, b), (anchor, c), (b, c)]
                        .map(|(from, to)| unit.square(engine.points().rdist(from, to)) as f32);
                    (probe.toward, probe.away) = (b, c);
                    probe.offset =
                        TOWARD * AWAY * bc + (1.0 - TOWARD + AWAY) * (AWAY * ac - TOWARD * ab);
                }
                all.push(probe);
            }
        }
        Self { all, per_row, unit }
    }

    /// Whether the probes are the rows themselves.
    pub fn are_rows(&self) -> bool {
        self.per_row == 1
    }

    /// Ranges of rows to work on in turn, to save memory. A range must hold every row that its
    /// probes are made from, so there are several only if the probes are the rows themselves.
    pub fn parts(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let n_rows = self.len() / self.per_row;
        let step = if self.are_rows() { PART_ROWS } else { n_rows };
        (0..n_rows)
            .step_by(step)
            .map(move |start| start..n_rows.min(start + step))
    }

    /// The places in `all` of these rows' probes.
    pub fn places(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.per_row..rows.end * self.per_row
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }
}

/// The squared distances from a range of rows to at most [`BLOCK`] rows.
pub(crate) struct DistanceBlock {
    first_row: usize,
    /// Not aligned to cache lines: glibc reuses such allocations poorly, and the heap grows.
    table: Vec<[f32; BLOCK]>,
}

impl DistanceBlock {
    pub fn new(engine: &Engine, unit: DistanceUnit, rows: &Range<usize>, targets: &[Row]) -> Self {
        const ROWS_AT_ONCE: usize = 512;
        let (packed, simd) = (engine.pack(targets), engine.context().simd());
        let mut table = vec![[0.0; BLOCK]; rows.len()];
        let parts = table.par_chunks_mut(ROWS_AT_ONCE).enumerate();
        parts.for_each(|(part, table)| {
            let mut rdists = Vec::new();
            simd.vectorize(
                #[inline(always)]
                || {
                    for (row, squares) in (rows.start + part * ROWS_AT_ONCE..).zip(table) {
                        packed.rdists_from(row as Row, &mut rdists);
                        for at in 0..rdists.len().min(BLOCK) {
                            squares[at] = unit.square(rdists[at]) as f32;
                        }
                    }
                },
            );
        });
        Self {
            first_row: rows.start,
            table,
        }
    }

    /// [`Probe::square`] for each target. Places past the last target mean nothing.
    #[inline(always)]
    pub fn squares(&self, probe: &Probe) -> [f32; BLOCK] {
        let of = |row: Row| &self.table[row as usize - self.first_row];
        let (anchor, toward, away) = (of(probe.anchor), of(probe.toward), of(probe.away));
        let mut squares = [0.0; BLOCK];
        for at in 0..BLOCK {
            squares[at] = Probe::square(anchor[at], toward[at], away[at]);
        }
        squares
    }
}
