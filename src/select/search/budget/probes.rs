//! Points scattered around the rows, known only by their distances.
//!
//! A probe is z = a + t(b − c), for a row a and two of its neighbours. Its squared distance to any
//! row p is d²(a,p) + t[d²(b,p) − d²(c,p)] plus a term without p. So probes need no coordinates,
//! and serve every metric and kind of column.

use rayon::prelude::*;

use super::tune;
use crate::Metric;
use crate::data::Row;
use crate::distance::Rank;
use crate::neighbors::{Engine, Neighbors, Search};
use crate::rng::Rng;

/// The rows that a [`Block`] measures at once.
pub(super) const BLOCK: usize = 64;
/// Sums of a few squares this large still fit an f32.
const LARGEST_SQUARE: f64 = 1e30;

/// Turns ranks into squared distances of about 1 between two random rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    factor: f64,
    /// Manhattan and cosine ranks are squared distances already, in some Euclidean space.
    needs_squaring: bool,
}

impl Unit {
    /// From the median rank between successive rows of a random order.
    pub fn of(engine: &Engine, shuffled: &[Row]) -> Self {
        let pairs = shuffled.windows(2).take(1024);
        let ranks = pairs.map(|pair| engine.points().rank(pair[0], pair[1]));
        let mut ranks: Vec<Rank> = ranks.filter(|rank| rank.0.is_normal()).collect();
        ranks.sort_unstable();
        Self {
            factor: ranks
                .get(ranks.len() / 2)
                .map_or(1.0, |median| 1.0 / median.0),
            needs_squaring: engine.metric() == Metric::Precomputed,
        }
    }

    #[inline(always)]
    pub fn square(self, rank: Rank) -> f64 {
        let x = rank.0 * self.factor;
        let x = if self.needs_squaring { x * x } else { x };
        if x < LARGEST_SQUARE {
            x
        } else {
            LARGEST_SQUARE
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub anchor: Row,
    pub toward: Row,
    pub away: Row,
    pub step: f32,
    /// The term of the squared distance that is the same for every row.
    pub offset: f32,
}

impl Probe {
    /// The squared distance to a row, less the offset, from those of the probe's three rows.
    #[inline(always)]
    pub fn square(&self, anchor: f32, toward: f32, away: f32) -> f32 {
        anchor + self.step * (toward - away)
    }
}

/// The same number of probes for each row, row after row.
#[derive(Debug)]
pub(super) struct Probes {
    pub all: Vec<Probe>,
    pub per_row: usize,
    pub unit: Unit,
}

impl Probes {
    /// Where rows are plentiful, each is its own only probe.
    pub fn scatter(engine: &Engine, neighbors: &Neighbors, unit: Unit, rng: &mut Rng) -> Self {
        let n = neighbors.n_queries();
        let per_row = (tune("P", 24000.0) as usize / n).clamp(1, tune("R", 8.0) as usize);
        let (spread, step) = (tune("SPREAD", 10.0) as usize, tune("STEP", 0.7));
        let mut all = Vec::with_capacity(n * per_row);
        let mirror = tune("MIRROR", 1.0) > 0.0;
        let own = tune("OWN", 0.0) as usize;
        let pull = tune("PULL", 0.0);
        for (anchor, near) in (0..).zip(neighbors.iter()) {
            let itself = Probe {
                anchor,
                toward: anchor,
                away: anchor,
                step: 0.0,
                offset: 0.0,
            };
            let near = &near[..near.len().min(spread)];
            let mut pair = (0, 0);
            for at in 0..per_row {
                if near.len() < 2 || (per_row % 2 == 1 && at == per_row - 1) || at < own {
                    all.push(itself);
                    continue;
                }
                // Each step is taken both ways, so that a row's probes are centred on it.
                pair = if at % 2 == 1 && mirror {
                    (pair.1, pair.0)
                } else {
                    let first = rng.below(near.len());
                    (first, (first + 1 + rng.below(near.len() - 1)) % near.len())
                };
                let (b, mut c) = (near[pair.0], near[pair.1]);
                let mut step = step;
                if rng.chance(pull) {
                    c.row = anchor;
                    c.rank = Rank::ZERO;
                    step = tune("PSTEP", 0.5);
                }
                let across = unit.square(engine.points().rank(b.row, c.row));
                let offset = step * (step * across - (unit.square(b.rank) - unit.square(c.rank)));
                all.push(Probe {
                    anchor,
                    toward: b.row,
                    away: c.row,
                    step: step as f32,
                    offset: offset as f32,
                });
            }
        }
        Self { all, per_row, unit }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Squares([f32; BLOCK]);

/// The squared distances from every row to at most [`BLOCK`] rows.
pub(super) struct Block(Vec<Squares>);

impl Block {
    pub fn new(engine: &Engine, unit: Unit, targets: &[Row]) -> Self {
        const ROWS_AT_ONCE: usize = 1024;
        let (panel, simd) = (engine.panel(targets), engine.context().simd());
        let mut table = vec![Squares([0.0; BLOCK]); engine.labels().n_rows()];
        let parts = table.par_chunks_mut(ROWS_AT_ONCE).enumerate();
        parts.for_each(|(part, table)| {
            let mut ranks = Vec::new();
            simd.vectorize(
                #[inline(always)]
                || {
                    for (row, squares) in (part * ROWS_AT_ONCE..).zip(table) {
                        panel.ranks_from(row as Row, &mut ranks);
                        for (square, &rank) in squares.0.iter_mut().zip(&ranks) {
                            *square = unit.square(rank) as f32;
                        }
                    }
                },
            );
        });
        Self(table)
    }

    /// [`Probe::square`] for each target. Places past the last target mean nothing.
    #[inline(always)]
    pub fn squares(&self, probe: &Probe) -> [f32; BLOCK] {
        let of = |row: Row| &self.0[row as usize].0;
        let (anchor, toward, away) = (of(probe.anchor), of(probe.toward), of(probe.away));
        let mut squares = [0.0; BLOCK];
        for at in 0..BLOCK {
            squares[at] = probe.square(anchor[at], toward[at], away[at]);
        }
        squares
    }
}
