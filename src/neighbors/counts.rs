//! Radius counts within one class. Estimates settle most pairs, and whole boxes, without a rank.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::descent::Visits;
use super::plan::Plan;
use super::route::Route;
use super::tree::Tree;
use super::{Engine, LocalCounts, Search};
use crate::data::Row;
use crate::distance::{
    Kernel, LANES, Lanes, Line, Mask, Postings, QueryBlock, Rank, Reducer, Sketch, Tiles, Words,
    lanes_of,
};
use crate::{Result, Stage};

const QUERIES_IN_TASK: usize = 192;

/// Reach and cover.
type Count = [u32; 2];

/// What is counted. Of twins with equal radii, one row stands for all.
struct Census<'a> {
    engine: &'a Engine,
    sketch: Option<&'a Sketch>,
    radii: &'a [Rank],
    /// By row: how many rows it stands for, and their weight.
    worth: Vec<Count>,
}

impl Engine {
    pub(super) fn count_locally(
        &self,
        queries: &[Row],
        among: &[Row],
        radii: &[Rank],
        weights: Option<&[u32]>,
    ) -> Result<LocalCounts> {
        let weight = |row: Row| weights.map_or(1, |weights| weights[row as usize]);
        let n = self.points().len();
        let (mut worth, mut counted) = (vec![[0; 2]; n], vec![false; n]);
        let (mut stand_ins, mut first_twins) = (Vec::new(), FxHashMap::default());
        for &row in among {
            let key = self
                .twins()
                .map(|twins| (twins.group(row), radii[row as usize].0.to_bits()));
            let stand_in = key.map_or(row, |key| *first_twins.entry(key).or_insert(row));
            stand_ins.extend((stand_in == row).then_some(row));
            worth[stand_in as usize][0] += 1;
            worth[stand_in as usize][1] += weight(row);
            counted[row as usize] = true;
        }

        let census = Census {
            engine: self,
            sketch: self.full_sketch(),
            radii,
            worth,
        };
        // Built now, or each class would race to build it.
        self.sketch()
            .filter(|_| queries.len() > QUERIES_IN_TASK)
            .map(|sketch| self.turns(sketch));
        let stage = self.context().stage("counting local sets", queries.len());
        let mut counts = vec![[0; 2]; n];
        let classes = self
            .labels()
            .by_class(queries)
            .into_par_iter()
            .zip(self.labels().by_class(&stand_ins));
        let by_class =
            classes.map(|(queries, rows)| Ok((census.count(&queries, &rows, &stage)?, queries)));
        for (found, queries) in by_class.collect::<Result<Vec<_>>>()? {
            queries
                .iter()
                .zip(found)
                .for_each(|(&row, count)| counts[row as usize] = count);
        }

        // Each row was counted against itself too.
        let others = |&row: &Row| {
            let [reach, cover] = counts[row as usize];
            let own = u32::from(
                counted[row as usize] && self.points().rank(row, row) < radii[row as usize],
            );
            (reach - own, cover - own * weight(row))
        };
        let (reach, cover) = queries.par_iter().with_min_len(4096).map(others).unzip();
        Ok(LocalCounts { reach, cover })
    }
}

impl Census<'_> {
    fn count(&self, queries: &[Row], rows: &[Row], stage: &Stage<'_>) -> Result<Vec<Count>> {
        let engine = self.engine;
        let mut counts = vec![[0; 2]; queries.len()];
        if queries.is_empty() || rows.is_empty() {
            return stage.advance(queries.len()).map(|()| counts);
        }
        let Some(sketch) = self.sketch else {
            return self.count_listed(queries, rows, stage);
        };
        let tree = Tree::new(sketch, engine.labels(), rows, engine.context());
        let tallies = Tallies::new(self, sketch, &tree);
        let simd = engine.context().simd();
        let trial = |at: usize| {
            simd.run(Counting::new(
                &tallies,
                None,
                &queries[at..=at],
                &mut [[0; 2]],
            ))
        };
        let plan = Plan::choose(engine, sketch, &tree, queries, 1.0, trial);
        let tiles = (plan == Plan::Scan).then(|| Tiles::new(sketch, &tree.leaves));
        Route::through(engine, queries, rows.len()).fill(&mut counts, |queries, counts| {
            let tasks = queries
                .par_chunks(QUERIES_IN_TASK)
                .zip(counts.par_chunks_mut(QUERIES_IN_TASK));
            tasks.with_max_len(4).try_for_each(|(queries, counts)| {
                simd.run(Counting::new(&tallies, tiles.as_ref(), queries, counts));
                stage.advance(queries.len())
            })
        })?;
        Ok(counts)
    }

    fn count_listed(&self, queries: &[Row], rows: &[Row], stage: &Stage<'_>) -> Result<Vec<Count>> {
        let points = self.engine.points();
        let postings = (!points.is_dense()).then(|| Postings::new(points, rows));
        let count = |&query: &Row| {
            let floors = postings
                .as_ref()
                .map(|postings| postings.floors_from(points, query));
            let mut count = [0; 2];
            for (at, &row) in rows.iter().enumerate() {
                let larger = self.radii[query as usize].max(self.radii[row as usize]);
                if floors.as_ref().is_none_or(|floors| floors[at] < larger) {
                    self.add_pair(query, row, &mut count);
                }
            }
            stage.advance(1).map(|()| count)
        };
        queries.par_iter().map(count).collect()
    }

    #[inline]
    fn add_pair(&self, query: Row, row: Row, count: &mut Count) {
        let (rank, [copies, weight]) = (
            self.engine.points().rank(query, row),
            self.worth[row as usize],
        );
        count[0] += copies * u32::from(rank < self.radii[query as usize]);
        count[1] += weight * u32::from(rank < self.radii[row as usize]);
    }
}

/// The rows of a leaf, or the children of a node: what they are worth, and where their radii end.
#[derive(Clone, Copy)]
struct Tally {
    inner: Line,
    outer: Line,
    worth: [Words; 2],
}

impl Tally {
    const EMPTY: Self = Self {
        inner: Line([f32::INFINITY; LANES]),
        outer: Line([f32::NEG_INFINITY; LANES]),
        worth: [Words([0; LANES]); 2],
    };
}

struct Tallies<'a> {
    census: &'a Census<'a>,
    sketch: &'a Sketch,
    tree: &'a Tree,
    leaves: Vec<Tally>,
    nodes: Vec<Tally>,
}

impl<'a> Tallies<'a> {
    fn new(census: &'a Census<'a>, sketch: &'a Sketch, tree: &'a Tree) -> Self {
        let of_leaf = |leaf: usize| {
            let mut tally = Tally::EMPTY;
            for lane in lanes_of(tree.leaves.live[leaf]) {
                let row = tree.leaves.members[leaf].rows.0[lane];
                let (margin, radius) = (sketch.margin(sketch.row(row)), census.radii[row as usize]);
                (tally.inner.0[lane], tally.outer.0[lane]) =
                    (margin.inner(radius), margin.outer(radius));
                [tally.worth[0].0[lane], tally.worth[1].0[lane]] = census.worth[row as usize];
            }
            tally
        };
        let leaves: Vec<Tally> = (0..tree.leaves.len())
            .into_par_iter()
            .with_min_len(64)
            .map(of_leaf)
            .collect();
        let mut nodes: Vec<Tally> = Vec::with_capacity(tree.nodes.len());
        for (at, node) in tree.nodes.iter().enumerate() {
            let below = if at < tree.n_bottom { &leaves } else { &nodes };
            let mut tally = Tally::EMPTY;
            for (lane, child) in below[node.children()].iter().enumerate() {
                tally.inner.0[lane] = child.inner.0.into_iter().fold(f32::INFINITY, f32::min);
                tally.outer.0[lane] = child.outer.0.into_iter().fold(f32::NEG_INFINITY, f32::max);
                [tally.worth[0].0[lane], tally.worth[1].0[lane]] =
                    child.worth.map(|w| w.0.iter().sum());
            }
            nodes.push(tally);
        }
        Self {
            census,
            sketch,
            tree,
            leaves,
            nodes,
        }
    }
}

/// One query's radius as estimates, and its sums so far, lane by lane.
struct Counter {
    inner: f32,
    outer: f32,
    sums: [Words; 2],
}

impl Counter {
    /// Counts the live lanes that their estimates settle for both radii, and returns the others.
    #[inline(always)]
    fn settle<L: Lanes>(&mut self, l: L, tally: &Tally, live: Mask, low: Line, high: Line) -> Mask {
        let reached = !l.at_most(l.splat(self.inner), high);
        let covering = !l.at_most(tally.inner, high);
        let reach_open = l.at_most(low, l.splat(self.outer)) & !reached;
        let open = live & (reach_open | (l.at_most(low, tally.outer) & !covering));
        l.accumulate(&mut self.sums[0], &tally.worth[0], reached & live & !open);
        l.accumulate(&mut self.sums[1], &tally.worth[1], covering & live & !open);
        open
    }
}

/// The counts of a few queries, by a scan if there are tiles and else by descents.
struct Counting<'a> {
    tallies: &'a Tallies<'a>,
    tiles: Option<&'a Tiles<'a>>,
    queries: &'a [Row],
    counters: Vec<Counter>,
    counts: &'a mut [Count],
}

impl<'a> Counting<'a> {
    fn new(
        tallies: &'a Tallies<'a>,
        tiles: Option<&'a Tiles<'a>>,
        queries: &'a [Row],
        counts: &'a mut [Count],
    ) -> Self {
        let counter = |&row: &Row| {
            let (sketch, radius) = (tallies.sketch, tallies.census.radii[row as usize]);
            let margin = sketch.margin(sketch.row(row));
            Counter {
                inner: margin.inner(radius),
                outer: margin.outer(radius),
                sums: Tally::EMPTY.worth,
            }
        };
        Self {
            tallies,
            tiles,
            queries,
            counters: queries.iter().map(counter).collect(),
            counts,
        }
    }

    #[inline(always)]
    fn descend<L: Lanes>(
        &mut self,
        l: L,
        query: usize,
        pending: &mut Vec<usize>,
        visits: &mut Visits,
    ) {
        let Tallies {
            sketch,
            tree,
            nodes,
            ..
        } = self.tallies;
        let (estimator, at) = (sketch.estimator(), sketch.query(self.queries[query]));
        pending.extend(tree.nodes.len().checked_sub(1));
        for leaf in 0..if pending.is_empty() {
            tree.leaves.len()
        } else {
            0
        } {
            let estimates = estimator.to_rows(l, &at, tree.leaves.lines(leaf));
            self.take(l, query, leaf, tree.leaves.live[leaf], estimates, estimates);
        }
        while let Some(node) = pending.pop() {
            visits.nodes += 1;
            let (here, boxes) = (&tree.nodes[node], tree.boxes(node));
            let (low, high) = (
                estimator.to_boxes(l, &at, boxes),
                estimator.across_boxes(l, &at, boxes),
            );
            let open = self.counters[query].settle(l, &nodes[node], here.live, low, high);
            let children = lanes_of(open).map(|lane| here.first_child as usize + lane);
            if node >= tree.n_bottom {
                pending.extend(children);
                continue;
            }
            for leaf in children {
                visits.leaves += 1;
                let estimates = estimator.to_rows(l, &at, tree.leaves.lines(leaf));
                self.take(l, query, leaf, tree.leaves.live[leaf], estimates, estimates);
            }
        }
    }
}

impl Kernel for Counting<'_> {
    type Output = Visits;

    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) -> Visits {
        let (mut visits, mut pending) = (Visits::default(), Vec::new());
        let Tallies {
            census,
            sketch,
            tree,
            ..
        } = self.tallies;
        let running = || census.engine.context().check().is_ok();
        if let Some(tiles) = self.tiles {
            let packed = QueryBlock::new(sketch, self.queries);
            for leaves in tree.blocks().into_iter().take_while(|_| running()) {
                tiles.fold(l, &packed, leaves, &mut self);
            }
        } else {
            for query in (0..self.queries.len()).take_while(|_| running()) {
                self.descend(l, query, &mut pending, &mut visits);
            }
        }
        for (count, counter) in self.counts.iter_mut().zip(&self.counters) {
            count
                .iter_mut()
                .zip(&counter.sums)
                .for_each(|(count, sums)| *count += sums.0.iter().sum::<u32>());
        }
        visits
    }
}

impl Reducer for Counting<'_> {
    #[inline(always)]
    fn query_limit(&self, query: usize) -> f32 {
        self.counters[query].outer
    }

    #[inline(always)]
    fn lane_limits(&self, leaf: usize) -> Line {
        self.tallies.leaves[leaf].outer
    }

    #[inline(always)]
    fn take<L: Lanes>(
        &mut self,
        l: L,
        query: usize,
        leaf: usize,
        mask: Mask,
        low: Line,
        high: Line,
    ) {
        let Tallies {
            census,
            tree,
            leaves,
            ..
        } = self.tallies;
        for lane in lanes_of(self.counters[query].settle(l, &leaves[leaf], mask, low, high)) {
            let row = tree.leaves.members[leaf].rows.0[lane];
            census.add_pair(self.queries[query], row, &mut self.counts[query]);
        }
    }
}
