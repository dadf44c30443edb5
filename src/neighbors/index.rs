//! Stored rows, and the structures that search them.
//!
//! An index never changes, and every call brings its own [`Context`]. The structures are built on
//! first use, and one whose building was cancelled is not kept.

use std::sync::{Arc, OnceLock};

use super::join::{Join, Plan};
use super::route::Route;
use super::static_index::StaticIndex;
use super::thinning::{common_duplicates, thin};
use super::tree::{Coding, Splitter, Tree};
use super::{Answers, Neighbors, Side};
use crate::data::{Class, Duplicates, Labels, Row};
use crate::distance::kernels::{CodedRows, Quantizer, Sketch};
use crate::distance::{Points, Postings, ReducedDistance};
use crate::runtime::cached;
use crate::{Context, Result};

/// With fewer rows to search, the exact distances that bytes add cost more than they save.
const CODED_FROM: usize = 512;
/// From this many axes, leaves in bytes are not also held in f32. Descents seldom pay there, unless
/// on a projection.
const ONLY_CODED_FROM: usize = 96;

/// Choices that change only the speed or the memory. Tests set them to reach every path with few rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    pub plan: Option<Plan>,
    /// With fewer rows, finding a projection costs more than it saves.
    pub project_from: usize,
    /// Whether the leaves are held in bytes, and in bytes alone, whether or not that pays.
    pub forced_coding: Option<bool>,
    /// How far the searches look. The nearer it is, the fewer axes a projection needs.
    pub bound: ReducedDistance,
    /// The longest run of rows that a growing subset visits on one thread.
    pub serial_run: usize,
    /// Whether the tree over all rows stays even if it is as large as the rows.
    pub keeps_large_tree: bool,
}

#[derive(Debug)]
pub(crate) struct Index {
    pub(super) points: Points,
    /// With labels, a query can ask for enemies, and a tree can skip the nodes that hold none.
    labels: Option<Arc<Labels>>,
    pub(super) tuning: Tuning,
    projected: OnceLock<Option<Arc<Sketch>>>,
    full: OnceLock<Option<Arc<Sketch>>>,
    quantizer: OnceLock<Option<Quantizer>>,
    coded: OnceLock<CodedRows>,
    tree: OnceLock<Arc<Tree>>,
    turns: OnceLock<Vec<u32>>,
    duplicates: OnceLock<Option<Duplicates>>,
}

impl Index {
    pub fn new(points: Points, labels: Option<Arc<Labels>>) -> Self {
        let tuning = Tuning {
            plan: None,
            forced_coding: None,
            project_from: 8192,
            bound: ReducedDistance::INFINITY,
            serial_run: if points.width() > 24 { 192 } else { 768 },
            keeps_large_tree: false,
        };
        Self {
            points,
            labels,
            tuning,
            projected: OnceLock::new(),
            full: OnceLock::new(),
            quantizer: OnceLock::new(),
            coded: OnceLock::new(),
            tree: OnceLock::new(),
            turns: OnceLock::new(),
            duplicates: OnceLock::new(),
        }
    }

    pub fn all_rows(&self) -> Vec<Row> {
        (0..self.points.len() as Row).collect()
    }

    /// The class of each row; empty without labels.
    #[inline]
    pub(super) fn classes(&self) -> &[Class] {
        self.labels.as_deref().map_or(&[], Labels::classes)
    }

    /// A search by the index's own rows.
    #[inline]
    pub(super) fn join<'a>(&'a self, side: Side, context: &'a Context) -> Join<'a> {
        Join {
            queries: &self.points,
            rows: &self.points,
            classes: self.classes(),
            side: Some(side),
            sketch: None,
            plan: self.tuning.plan,
            context,
        }
    }

    /// The sketch that rules out far rows most cheaply. A cancelled call may get none.
    #[inline]
    pub(super) fn sketch(&self, context: &Context) -> Option<&Arc<Sketch>> {
        let project = || {
            if self.points.len() < self.tuning.project_from {
                return Ok(None);
            }
            let rival = self
                .quantizer(context)
                .as_ref()
                .map_or(1.0, Quantizer::cost);
            Ok(Sketch::projected(&self.points, (self.tuning.bound, rival), context)?.map(Arc::new))
        };
        let projected = cached(&self.projected, project).ok()?.as_ref();
        projected.or_else(|| self.full_sketch(context))
    }

    /// The sketch that can also show a row to be near, as counting needs.
    #[inline]
    pub(super) fn full_sketch(&self, context: &Context) -> Option<&Arc<Sketch>> {
        let draw = || Ok(Sketch::full(&self.points, context)?.map(Arc::new));
        cached(&self.full, draw).ok()?.as_ref()
    }

    /// What rounds the full sketch to bytes, if that pays.
    pub(super) fn quantizer(&self, context: &Context) -> Option<Quantizer> {
        let (sketch, forced) = (
            self.full_sketch(context)?,
            self.tuning.forced_coding.is_some(),
        );
        *cached(&self.quantizer, || {
            Ok(Quantizer::fit(sketch, context.simd(), forced))
        })
        .ok()?
    }

    /// The full sketch in bytes, row after row, if bytes pay.
    pub(super) fn coded(&self, context: &Context) -> Result<Option<&CodedRows>> {
        let round = |(sketch, quantizer): (&Arc<Sketch>, Quantizer)| {
            cached(&self.coded, || sketch.coded(quantizer, context))
        };
        (self.full_sketch(context).zip(self.quantizer(context)))
            .map(round)
            .transpose()
    }

    fn tree(&self, sketch: &Sketch, rows: &[Row], context: &Context) -> Tree {
        let forced = self.tuning.forced_coding;
        let could_pay = (rows.len() >= CODED_FROM || forced.is_some()) && !sketch.is_projected();
        let alone = forced.unwrap_or(sketch.width() >= ONLY_CODED_FROM);
        let coding = could_pay
            .then(|| self.quantizer(context))
            .flatten()
            .map(|quantizer| Coding { quantizer, alone });
        Tree::coded(sketch, coding, (self.classes(), rows), context)
    }

    /// These rows, ready to be searched.
    pub(super) fn among(&self, rows: &[Row], context: &Context) -> StaticIndex {
        let Some(sketch) = self.sketch(context) else {
            let indexed = !self.points.is_dense() && !rows.is_empty();
            let postings = indexed.then(|| Postings::new(&self.points, rows));
            return StaticIndex::Listed(rows.to_vec(), postings);
        };
        let is_kept = rows.len() == self.points.len() && self.keeps_tree(sketch);
        let tree = match is_kept.then(|| self.whole_tree(sketch, context)) {
            Some(Ok(tree)) => Arc::clone(tree),
            _ => Arc::new(self.tree(sketch, rows, context)),
        };
        StaticIndex::Sketched(Arc::clone(sketch), tree)
    }

    /// A sketch is not stored where it would be a large copy of the rows, and nor is their tree.
    fn keeps_tree(&self, sketch: &Sketch) -> bool {
        self.tuning.keeps_large_tree || sketch.coordinates().is_some()
    }

    fn whole_tree(&self, sketch: &Sketch, context: &Context) -> Result<&Arc<Tree>> {
        cached(&self.tree, || {
            let tree = self.tree(sketch, &self.all_rows(), context);
            context.check().map(|()| Arc::new(tree))
        })
    }

    /// Each row's turn in the order of a tree over all rows.
    pub(super) fn turns(&self, context: &Context) -> Option<&[u32]> {
        let sketch = self.sketch(context)?;
        let find = || {
            let order = if self.keeps_tree(sketch) {
                let slots = self.whole_tree(sketch, context)?.leaves.slots();
                slots.map(|(_, row)| row).collect()
            } else {
                Splitter::new(sketch, context).partition(&self.all_rows()).0
            };
            let mut turns = vec![0; order.len()];
            (order.iter().zip(0..)).for_each(|(&row, turn)| turns[row as usize] = turn);
            context.check().map(|()| turns)
        };
        cached(&self.turns, find).ok().map(Vec::as_slice)
    }

    /// An order for queries that will search so many rows.
    pub(super) fn route<'q>(
        &self,
        queries: &'q [Row],
        n_searched: usize,
        context: &Context,
    ) -> Route<'q> {
        let turns = Route::pays(queries.len(), n_searched).then(|| self.turns(context));
        Route::through(turns.flatten(), queries)
    }

    /// The groups of identical rows of one class, if they are common.
    #[inline]
    pub(super) fn duplicates(&self) -> Option<&Duplicates> {
        let find = || Ok(common_duplicates(&self.points, self.classes()));
        cached(&self.duplicates, find).ok()?.as_ref()
    }

    /// For each of its rows in `queries`, the `k` nearest others in `among`, or all that it offers.
    pub fn nearest(
        &self,
        queries: &[Row],
        among: &[Row],
        (k, side): (usize, Side),
        context: &Context,
    ) -> Result<Neighbors> {
        let k = k.min(among.len());
        let mut lists = Neighbors::empty(queries.len(), k)?;
        self.answer(
            queries,
            among,
            (k, side),
            Answers::Places(&mut lists.places),
            context,
        )?;
        Ok(lists)
    }

    /// As [`Self::nearest`], into `k` blank places for each query.
    pub(super) fn answer(
        &self,
        queries: &[Row],
        among: &[Row],
        (k, side): (usize, Side),
        answers: Answers<'_>,
        context: &Context,
    ) -> Result<()> {
        if queries.is_empty() || k == 0 {
            return Ok(());
        }
        let stage = context.stage(side.stage(), queries.len());
        let thinned = (self.duplicates()).map(|duplicates| thin(duplicates, among, k + 1));
        let thinned = thinned.filter(|rows| rows.len() < among.len());
        let among = thinned.as_deref().unwrap_or(among);
        let (index, own_rows) = (self.among(among, context), queries == among);
        let route = if own_rows {
            Route::along(&index.rows(), queries)
        } else {
            self.route(queries, among.len(), context)
        };
        route.answer(answers, |queries, places| {
            index.refine_all(
                &self.join(side, context),
                (queries, own_rows),
                places,
                &stage,
            )
        })
    }
}
