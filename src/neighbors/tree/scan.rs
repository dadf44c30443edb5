//! Nearest rows by a tiled scan, for data on which a tree rules out too little.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::block_pair::{BlockPair, QueryLists};
use super::descent::Descents;
use super::nodes::Tree;
use super::pairing::{Pairing, Scanned};
use super::shortlist::Reranker;
use crate::data::Row;
use crate::distance::kernels::{HEIGHT, LANES, Line, Sketch, WIDTH};
use crate::limits::{ensure_room, reserved};
use crate::neighbors::Neighbor;
use crate::neighbors::join::{Exclude, Join};
use crate::runtime::{for_each_task, locked, n_threads};
use crate::{Result, Stage};

/// The most queries in a block. With a block of leaves they stay in the second-level cache.
const BLOCK: usize = 240;
/// Fewer blocks of leaves than this are not worth packing the queries again for.
const BLOCKS_IN_SHARE: usize = 2;
/// In a self-join, every block meets this share of its partners, the nearest, before any goes on.
const NEAR_SHARE: usize = 16;

struct Scan<'a> {
    join: &'a Join<'a>,
    scanned: Scanned<'a>,
    blocks: Vec<Range<usize>>,
    centres: &'a [Vec<f32>],
    /// Whether limits are guessed, as they are in all but a recheck.
    guesses: bool,
    /// The queries whose guessed limits proved too low.
    unsure: Mutex<Vec<Row>>,
}

impl<'a> Descents<'a> {
    /// Does the job by a scan in which every query meets every row. The tree was built from `own`.
    pub fn scan(self, own: &Sketch, stage: &Stage<'_>) -> Result<()> {
        let mut scan = Scan::new(self.join, self.tree, (own, self.sketch));
        scan.meet_all((self.queries, self.places), None, Some(stage))?;
        scan.recheck(self.queries, self.places)
    }

    /// The queries are the tree's rows, in its order, so each pair is estimated once for both.
    pub fn self_join(self, stage: &Stage<'_>) -> Result<()> {
        let mut scan = Scan::new(self.join, self.tree, (self.sketch, self.sketch));
        let own = scan.lists_of_own(self.queries, self.places)?;
        scan.meet_each_other(&own, stage)?;
        scan.close_all(own)?;
        scan.recheck(self.queries, self.places)
    }

    /// As [`Self::scan`], and the tree's rows meet the queries too. `rows` are those, in the tree's
    /// order, and `others` is the tree of the queries.
    pub fn scan_both_ways(
        self,
        (rows, places): (&[Row], &mut [Neighbor]),
        others: &'a Tree,
        stage: &Stage<'_>,
    ) -> Result<()> {
        let mut scan = Scan::new(self.join, self.tree, (self.sketch, self.sketch));
        let own = scan.lists_of_own(rows, places)?;
        scan.meet_all((self.queries, self.places), Some(&own), Some(stage))?;
        scan.recheck(self.queries, self.places)?;
        scan.close_all(own)?;
        let unsure = scan.unsure;
        Scan {
            unsure,
            ..Scan::new(self.join, others, (self.sketch, self.sketch))
        }
        .recheck(rows, places)
    }
}

impl<'a> Scan<'a> {
    fn new(join: &'a Join<'a>, tree: &'a Tree, (own, sketch): (&Sketch, &'a Sketch)) -> Self {
        Self {
            join,
            scanned: Scanned::new(tree, own, sketch, join.context.simd()),
            blocks: tree.blocks(),
            centres: tree.centres(own),
            guesses: true,
            unsure: Mutex::default(),
        }
    }

    /// The lists of the tree's own rows, block by block.
    fn lists_of_own<'p>(
        &self,
        mut rows: &'p [Row],
        mut places: &'p mut [Neighbor],
    ) -> Result<Vec<QueryLists<'p>>> {
        let k = places.len() / rows.len();
        ensure_room("the shortlists", rows.len() * (300 + 40 * k))?;
        let part = |leaves: &Range<usize>| {
            let live = &self.scanned.leaves.live[leaves.clone()];
            let len = live.iter().map(|live| live.count_ones() as usize).sum();
            rows.split_off(..len).zip(places.split_off_mut(..len * k))
        };
        let parts: Vec<_> = self.blocks.iter().filter_map(part).collect();
        let open = |((rows, places), leaves): ((&'p [Row], _), &Range<usize>)| {
            let pairing = self.scanned.pair_rows(rows, Some(leaves.clone()));
            QueryLists::new(
                (rows, places),
                (&self.scanned, &pairing),
                true,
                &mut Reranker::new(self.join),
            )
        };
        Ok(parts.into_par_iter().zip(&self.blocks).map(open).collect())
    }

    /// Every query meets every row. If the lists of the tree's `own` rows are given, they meet the queries too.
    fn meet_all(
        &self,
        (queries, places): (&[Row], &mut [Neighbor]),
        own: Option<&[QueryLists<'_>]>,
        stage: Option<&Stage<'_>>,
    ) -> Result<()> {
        let (n_queries, k) = (queries.len(), places.len() / queries.len());
        let size = n_queries
            .div_ceil(n_queries.div_ceil(BLOCK))
            .next_multiple_of(HEIGHT);
        // Where the queries are too few for the threads, the rows are shared out too.
        let n_shares = match n_threads() {
            1 => 1,
            threads => (4 * threads).div_ceil(n_queries.div_ceil(size)),
        };
        for_each_task(
            queries.chunks(size).zip(places.chunks_mut(size * k)),
            |(rows, places)| {
                let reranker = &mut Reranker::new(self.join);
                let pairing = &self.scanned.pair_rows(rows, None);
                let lists = QueryLists::new(
                    (rows, places),
                    (&self.scanned, pairing),
                    self.guesses,
                    reranker,
                );
                let here = self.scanned.sketch.centre(rows.iter().copied().step_by(4));
                let partners = self.nearest_first(&here, 0..self.blocks.len());
                // Each share starts with a near block, which tightens the limits.
                let n_shares = n_shares.min(partners.len().div_ceil(BLOCKS_IN_SHARE));
                for_each_task(0..n_shares, |share| {
                    let partners = partners[share..].iter().step_by(n_shares);
                    self.meet(
                        (&lists, pairing),
                        partners.map(|&block| (block, own.map(|own| &own[block]))),
                    )
                })?;
                self.close(lists, reranker);
                stage.map_or(Ok(()), |stage| stage.advance(rows.len()))
            },
        )
    }

    fn meet_each_other(&self, own: &[QueryLists<'_>], stage: &Stage<'_>) -> Result<()> {
        let n = self.blocks.len();
        // Of any two blocks, one has the other in the half circle ahead of it.
        let partners = |block: usize| {
            let count = (n - 1) / 2 + usize::from(n.is_multiple_of(2) && block < n / 2);
            let ahead = (block + 1..=block + count).map(|at| at % n);
            let partners = self.nearest_first(&self.centres[block], ahead);
            partners.into_iter().map(|other| (other, Some(&own[other])))
        };
        let near = n / 2 / NEAR_SHARE + 1;
        let meet = |block: usize, partners: &mut dyn ExactSizeIterator<Item = _>| {
            if partners.len() == 0 {
                return Ok(());
            }
            let pairing = self
                .scanned
                .pair_rows(own[block].rows, Some(self.blocks[block].clone()));
            self.meet((&own[block], &pairing), partners)
        };
        let blocks = || (0..n).into_par_iter().with_max_len(1);
        blocks().try_for_each(|block| meet(block, &mut std::iter::once((block, None))))?;
        blocks().try_for_each(|block| meet(block, &mut partners(block).take(near)))?;
        blocks().try_for_each(|block| {
            meet(block, &mut partners(block).skip(near))?;
            stage.advance(own[block].rows.len())
        })
    }

    /// Near blocks tighten the limits early, so that far ones give few candidates.
    fn nearest_first(&self, from: &[f32], blocks: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut blocks: Vec<usize> = blocks.collect();
        let estimator = self.scanned.sketch.estimator();
        blocks.sort_by_cached_key(|&block| estimator.roughly(from, &self.centres[block]).to_bits());
        blocks
    }

    /// Each block of leaves comes with the lists of its rows, if they are to be offered the queries.
    fn meet<'s, 'p: 's, 'q: 's>(
        &self,
        (queries, pairing): (&QueryLists<'q>, &Pairing<'_>),
        blocks: impl Iterator<Item = (usize, Option<&'s QueryLists<'p>>)>,
    ) -> Result<()> {
        let leaves = self.scanned.leaves;
        let excludes: Vec<Exclude> = queries
            .rows
            .iter()
            .map(|&row| self.join.exclude(row))
            .collect();
        let (hits, reranker) = (&mut Default::default(), &mut Reranker::new(self.join));
        for (block, others) in blocks {
            self.join.context.simd().run(BlockPair {
                pairing,
                queries,
                excludes: &excludes,
                leaves,
                range: self.blocks[block].clone(),
                others,
                starts: [0; WIDTH],
                lane_limits: [Line([f32::NEG_INFINITY; LANES]); WIDTH],
                hits,
                reranker,
            });
            self.join.context.check()?;
        }
        Ok(())
    }

    fn close(&self, lists: QueryLists<'_>, reranker: &mut Reranker<'_>) {
        let verdicts = lists.rows.iter().zip(lists.close(reranker));
        let mut unsure = locked(&self.unsure);
        unsure.extend(verdicts.filter(|(_, is_sure)| !is_sure).map(|(row, _)| row));
    }

    fn close_all(&self, own: Vec<QueryLists<'_>>) -> Result<()> {
        for_each_task(own.into_iter(), |lists| {
            self.close(lists, &mut Reranker::new(self.join));
            self.join.context.check()
        })
    }

    /// Scans again, without guessing, for those of `queries` whose lists were closed unsure.
    fn recheck(&mut self, queries: &[Row], places: &mut [Neighbor]) -> Result<()> {
        let mut unsure = std::mem::take(&mut *locked(&self.unsure));
        if unsure.is_empty() {
            return Ok(());
        }
        unsure.sort_unstable();
        let k = places.len() / queries.len();
        let lists = queries.iter().zip(places.chunks_exact_mut(k));
        let (rows, lists): (Vec<Row>, Vec<_>) = lists
            .filter(|(row, _)| unsure.binary_search(row).is_ok())
            .unzip();
        let mut again = reserved("the neighbour lists", rows.len(), k)?;
        lists.iter().for_each(|list| again.extend_from_slice(list));
        self.guesses = false;
        self.meet_all((&rows, &mut again), None, None)?;
        (lists.into_iter().zip(again.chunks_exact(k)))
            .for_each(|(list, new)| list.copy_from_slice(new));
        Ok(())
    }
}
