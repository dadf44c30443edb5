//! All pairs of some rows that are within a radius of one of the two. Each pair is visited once.
//!
//! Where many pairs are close, all are measured. Otherwise tiles of estimates, or an inverted
//! index, shortlist them first.

use rayon::prelude::*;

use super::Engine;
use crate::Result;
use crate::data::Row;
use crate::distance::kernels::{
    Kernel, LANES, Lanes, Leaves, Line, Mask, Norms, QueryBlock, Reducer, Sketch, Tiles, lanes_of,
};
use crate::distance::{Postings, ReducedDistance};
use crate::rng::Rng;

/// Rows in a block of tiles: whole leaves and whole groups of queries.
const TILED_ROWS: usize = 320;
/// An inverted index must be worth its look-ups.
const POSTED_ROWS: usize = 2048;
/// A pair by itself costs about as much as this many packed ones.
const SINGLE_COST: usize = 16;
const TRIAL_PAIRS: usize = 512;

/// Two positions in a list of rows, the lower first, and their distance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub ends: [u32; 2],
    pub rdist: ReducedDistance,
}

struct PairSearch<'a> {
    engine: &'a Engine,
    rows: &'a [Row],
    radii: &'a [ReducedDistance],
}

impl Engine {
    /// The pairs that are strictly within the radius of either row, in batches. Each row meets its
    /// partners in ascending order. It scans all pairs, which suits radii that hold many rows.
    pub(crate) fn close_pairs(
        &self,
        rows: &[Row],
        radii: &[ReducedDistance],
    ) -> Result<Vec<Vec<Pair>>> {
        let search = PairSearch {
            engine: self,
            rows,
            radii,
        };
        // A projection rules out too little at such radii.
        if rows.len() > TILED_ROWS
            && search.few_are_close()
            && let Some(sketch) = self.index.full_sketch(&self.context)
            && Tiles::suit(sketch)
        {
            search.by_tiles(sketch)
        } else if self.points().is_dense() {
            search.by_packed_rows()
        } else {
            search.by_postings()
        }
    }
}

impl PairSearch<'_> {
    #[inline]
    fn if_close(&self, i: usize, j: usize, rdist: ReducedDistance) -> Option<Pair> {
        let ends = [i as u32, j as u32];
        (rdist < self.radii[i].max(self.radii[j])).then_some(Pair { ends, rdist })
    }

    #[inline]
    fn measure(&self, i: usize, j: usize) -> Option<Pair> {
        self.if_close(i, j, self.engine.points().rdist(self.rows[i], self.rows[j]))
    }

    fn few_are_close(&self) -> bool {
        let (n, mut rng) = (self.rows.len(), Rng::new(0));
        let close = (0..TRIAL_PAIRS).filter_map(|_| self.measure(rng.below(n), rng.below(n)));
        close.count() * SINGLE_COST < TRIAL_PAIRS
    }

    /// `scan` is given a block of rows and where it starts, and finds the pairs that end in it.
    fn in_blocks(
        &self,
        size: usize,
        scan: impl Fn(usize, &[Row], &mut Vec<Pair>) -> Result<()> + Sync,
    ) -> Result<Vec<Vec<Pair>>> {
        let find = |(at, block)| {
            let mut pairs = Vec::new();
            scan(at * size, block, &mut pairs)?;
            pairs.shrink_to_fit();
            Ok(pairs)
        };
        self.rows
            .par_chunks(size)
            .enumerate()
            .with_max_len(1)
            .map(find)
            .collect()
    }

    fn by_packed_rows(&self) -> Result<Vec<Vec<Pair>>> {
        // A block must stay in the cache.
        let size = if self.engine.points().width() > 128 {
            64
        } else {
            256
        };
        self.in_blocks(size, |start, block, pairs| {
            let (packed, mut rdists) = (self.engine.pack(block), Vec::new());
            for (i, &row) in self.rows[..start + block.len()].iter().enumerate() {
                self.engine.context.check()?;
                packed.rdists_from(row, &mut rdists);
                let later = (start..).zip(&rdists).filter(|&(j, _)| j > i);
                pairs.extend(later.filter_map(|(j, &rdist)| self.if_close(i, j, rdist)));
            }
            Ok(())
        })
    }

    fn by_postings(&self) -> Result<Vec<Vec<Pair>>> {
        let points = self.engine.points();
        let size = (self.rows.len() / 8).clamp(1, POSTED_ROWS);
        self.in_blocks(size, |start, block, pairs| {
            let postings = Postings::new(points, block);
            for (i, &row) in self.rows[..start + block.len()].iter().enumerate() {
                self.engine.context.check()?;
                let floors = (start..).zip(postings.floors_from(points, points.row(row)));
                let open =
                    floors.filter(|&(j, floor)| j > i && self.if_close(i, j, floor).is_some());
                pairs.extend(open.filter_map(|(j, _)| self.measure(i, j)));
            }
            Ok(())
        })
    }

    fn by_tiles(&self, sketch: &Sketch) -> Result<Vec<Vec<Pair>>> {
        let limit = |(&row, &radius)| sketch.margin(&sketch.row(row)).outer(radius);
        let mut limits: Vec<f32> = self.rows.par_iter().zip(self.radii).map(limit).collect();
        limits.resize(limits.len().next_multiple_of(LANES), f32::NEG_INFINITY);
        let blocks = self.rows.par_chunks(TILED_ROWS);
        let queries: Vec<_> = blocks
            .map(|rows| QueryBlock::of_rows(sketch, rows))
            .collect();
        self.in_blocks(TILED_ROWS, |start, block, pairs| {
            let leaves = Leaves::holding(block, &[], sketch.width(), |row| sketch.row(row));
            let (norms, mut open) = (Norms::new(sketch, &leaves), Vec::new());
            for (first_query, queries) in (0..=start).step_by(TILED_ROWS).zip(&queries) {
                self.engine.context.check()?;
                self.engine.context.simd().run(OpenPairs {
                    tiles: &Tiles::new(sketch, &leaves, &norms),
                    queries,
                    n_leaves: leaves.len(),
                    starts: [first_query, start],
                    limits: &limits,
                    open: &mut open,
                });
                open.sort_unstable();
                pairs.extend(open.drain(..).filter_map(|(i, j)| self.measure(i, j)));
            }
            Ok(())
        })
    }
}

/// Lists the pairs of two blocks that the estimates cannot rule out.
struct OpenPairs<'s> {
    tiles: &'s Tiles<'s>,
    queries: &'s QueryBlock,
    n_leaves: usize,
    /// The position of the first query, and that of the first leaf's first row.
    starts: [usize; 2],
    limits: &'s [f32],
    open: &'s mut Vec<(usize, usize)>,
}

impl Kernel for OpenPairs<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) {
        self.tiles
            .fold(l, self.queries, 0..self.n_leaves, &mut self);
    }
}

impl Reducer for OpenPairs<'_> {
    #[inline(always)]
    fn query_limit(&self, query: usize) -> f32 {
        self.limits[self.starts[0] + query]
    }

    #[inline(always)]
    fn lane_limits(&self, leaf: usize) -> Line {
        Line(self.limits[self.starts[1]..].as_chunks().0[leaf])
    }

    #[inline(always)]
    fn take<L: Lanes>(&mut self, _: L, query: usize, leaf: usize, mask: Mask, _: Line, _: Line) {
        let (i, first) = (self.starts[0] + query, self.starts[1] + leaf * LANES);
        let pairs = lanes_of(mask).map(|lane| (i, first + lane));
        self.open.extend(pairs.filter(|(i, j)| i < j));
    }
}
