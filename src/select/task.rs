//! What a method is given: the rows behind the batch interface, and work that is already done.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Outcome, Remote, Rules, SamplingStrategy, Store};
use crate::data::{Class, Labels, Row, Target};
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};
use crate::rng::Rng;
use crate::select::shared::membership;
use crate::{Context, Error, Result};

/// Enough for the training set, the filtered set and one more.
const REMEMBERED_ENEMY_SETS: usize = 3;

/// The passes that many methods start with, kept so that they are made once for the same rows.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    neighbors: Option<Arc<Neighbors>>,
    enemies: Vec<(Vec<Row>, Arc<Neighbors>)>,
}

/// A method with its checks and safeguards. Every [`Selector`](super::Selector) is one.
pub trait Apply: Sync {
    /// Checks the settings and the needs, runs the method, and applies the safeguards.
    fn apply(&self, task: &Task<'_>) -> Result<Outcome>;
}

/// One run of a method on a training set T, whose rows are `0..n` in the working order.
#[derive(Clone)]
pub struct Task<'a> {
    /// The neighbour queries.
    pub search: &'a dyn Search,
    /// The seed and the safeguards.
    pub rules: &'a Rules,
    /// `None` if the rows can be reached only through `search`.
    store: Option<Store<'a>>,
    rows: Arc<[Row]>,
    groups: Option<&'a [u32]>,
    /// `None` if it is just the classes of `search`.
    target: Option<&'a Target>,
    wants_weights: bool,
    memo: Arc<Mutex<Memo>>,
}

impl<'a> Task<'a> {
    /// A run on all the rows of `search`, for methods that need nothing but its queries.
    pub fn new(search: &'a dyn Search, rules: &'a Rules) -> Self {
        Self {
            search,
            rules,
            store: None,
            rows: (0..search.labels().n_rows() as Row).collect(),
            groups: None,
            target: None,
            wants_weights: false,
            memo: Arc::default(),
        }
    }

    /// A run on rows in this process.
    pub fn local(engine: &'a Engine, rules: &'a Rules) -> Self {
        Self {
            store: Some(Store::Local(engine)),
            ..Self::new(engine, rules)
        }
    }

    /// A run on rows on a cluster.
    pub(crate) fn on_cluster(remote: &'a dyn Remote, rules: &'a Rules) -> Self {
        Self {
            store: Some(Store::Remote(remote)),
            ..Self::new(remote, rules)
        }
    }

    /// The same run, sharing the searches of earlier runs on these rows.
    pub(super) fn with_memo(self, memo: Arc<Mutex<Memo>>) -> Self {
        Self { memo, ..self }
    }

    /// The rows themselves. Fails unless they are in this process.
    pub fn engine(&self) -> Result<&'a Engine> {
        match self.store {
            Some(Store::Local(engine)) => Ok(engine),
            _ => Err(not_local()),
        }
    }

    /// The cluster that holds the rows, if one does.
    pub(super) fn remote(&self) -> Option<&'a dyn Remote> {
        match self.store? {
            Store::Remote(remote) => Some(remote),
            Store::Local(_) => None,
        }
    }

    /// The rows' cells, wherever they are.
    pub(super) fn store(&self) -> Result<Store<'a>> {
        self.store.ok_or_else(not_local)
    }

    /// The same run, with a code for each row's group.
    pub(super) fn with_groups(self, groups: Option<&'a [u32]>) -> Self {
        Self { groups, ..self }
    }

    /// Each row's group, if there are groups. Rows of one group must be held out together.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups
    }

    /// The same run, with more known of the rows than their classes, or less.
    pub(crate) fn with_target(self, target: Option<&'a Target>) -> Self {
        Self { target, ..self }
    }

    pub(super) fn target(&self) -> Option<&'a Target> {
        self.target
    }

    /// Whether the rows have classes. If not, [`Self::labels`] puts them all in one.
    pub fn has_classes(&self) -> bool {
        self.target.is_none_or(|target| target.classes().is_some())
    }

    /// Each row's value, if the target is values.
    pub fn values(&self) -> Option<&'a [f64]> {
        self.target?.values()
    }

    /// Each row's weight, if the rows have weights.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.target?.weights()
    }

    /// Each row's weight over the largest, so that no sum overflows. `None` if all are equal.
    pub fn relative_weights(&self) -> Option<Vec<f64>> {
        let weights = self.target?.uneven_weights()?;
        let largest = self.largest_weight();
        Some(weights.iter().map(|weight| weight / largest).collect())
    }

    /// What turns a [relative weight](Self::relative_weights) back into the caller's unit.
    pub(super) fn largest_weight(&self) -> f64 {
        self.weights()
            .map_or(1.0, |all| all.iter().copied().fold(0.0, f64::max))
    }

    /// Whether each row must stay, if that was said.
    pub fn keep(&self) -> Option<&'a [bool]> {
        self.target?.keep()
    }

    /// Whether the caller named this row in [`Self::keep`].
    pub(super) fn must_stay(&self, row: Row) -> bool {
        self.keep().is_some_and(|keep| keep[row as usize])
    }

    /// The same run, for a subset with or without weights.
    pub(crate) fn wanting_weights(self, wants_weights: bool) -> Self {
        Self {
            wants_weights,
            ..self
        }
    }

    /// Whether the outcome is to give each kept row a weight.
    pub fn wants_weights(&self) -> bool {
        self.wants_weights
    }

    /// All rows, ascending.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows that pass a test, ascending.
    pub(super) fn rows_where(&self, test: impl Fn(Row) -> bool) -> Vec<Row> {
        self.rows.iter().copied().filter(|&row| test(row)).collect()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    /// The class of each row.
    pub fn labels(&self) -> &'a Labels {
        self.search.labels()
    }

    /// The threads, progress and cancellation of the call.
    pub fn context(&self) -> &'a Context {
        self.search.context()
    }

    /// A fresh generator from the seed.
    pub fn rng(&self) -> Rng {
        Rng::new(self.rules.seed)
    }

    /// For each class, whether the sampling strategy keeps it whole.
    pub fn spared_classes(&self) -> Vec<bool> {
        let labels = self.labels();
        let (minority, majority) = (labels.minority(), labels.majority());
        let is_spared = |class: Class| match &self.rules.sampling_strategy {
            SamplingStrategy::All => false,
            SamplingStrategy::Majority => class != majority,
            SamplingStrategy::NotMinority => class == minority,
            SamplingStrategy::NotMajority => class == majority,
            SamplingStrategy::Classes(codes) => !codes.contains(&labels.code(class)),
        };
        (0..labels.n_classes() as Class).map(is_spared).collect()
    }

    /// For each class, the fewest rows that the safeguards leave it.
    pub(super) fn guarded_rows(&self) -> Vec<usize> {
        let classes = self.labels().sizes().iter().zip(self.spared_classes());
        let floor = self.rules.min_per_class;
        (classes.map(|(&rows, spared)| if spared { rows } else { rows.min(floor) })).collect()
    }

    /// N_k(i, T) for every row i.
    pub fn neighbors(&self, k: usize) -> Result<Arc<Neighbors>> {
        let k = k.min(self.n_rows());
        let known = self.memo().neighbors.clone();
        match known {
            Some(known) if known.width() == k => Ok(known),
            Some(known) if known.width() > k => Ok(Arc::new(known.truncated(k))),
            _ => {
                let found = Arc::new(self.search.nearest(&self.rows, &self.rows, k, Side::Any)?);
                self.memo().neighbors = Some(Arc::clone(&found));
                Ok(found)
            }
        }
    }

    /// For each of `rows` in turn, its nearest enemy among them.
    pub fn enemies(&self, rows: &[Row]) -> Result<Arc<Neighbors>> {
        if let Some((_, known)) = self.memo().enemies.iter().find(|(known, _)| known == rows) {
            return Ok(Arc::clone(known));
        }
        let found = Arc::new(self.search.nearest(rows, rows, 1, Side::Enemy)?);
        let mut memo = self.memo();
        if memo.enemies.len() < REMEMBERED_ENEMY_SETS {
            memo.enemies.push((rows.to_vec(), Arc::clone(&found)));
        }
        Ok(found)
    }

    /// For each query, its nearest other row in `among`, or [`Neighbor::NONE`]. Only those whose
    /// remembered neighbours hold no such row are searched for.
    pub(super) fn nearest(
        &self,
        queries: &[Row],
        among: &[Row],
        side: Side,
    ) -> Result<Vec<Neighbor>> {
        let (labels, known) = (self.labels(), self.memo().neighbors.clone());
        let inside = membership(self.n_rows(), among);
        let remembered = |&row: &Row| {
            let mut list = known.as_ref()?.of(row as usize).iter().copied();
            list.find(|other| {
                inside[other.row as usize]
                    && (side == Side::Any || labels.of(other.row) != labels.of(row))
            })
        };
        let mut open = queries.to_vec();
        open.retain(|row| remembered(row).is_none());
        let found = self.search.nearest(&open, among, 1, side)?;
        let mut found = (0..open.len()).map(|at| found.first(at));
        let answer = |row| remembered(row).or_else(|| found.next());
        Ok(queries.iter().filter_map(answer).collect())
    }

    /// Those of `rows` whose nearest other row in `subset` is of their class.
    pub(super) fn correct_on(&self, subset: &[Row], rows: &[Row]) -> Result<Vec<Row>> {
        let (labels, nearest) = (self.labels(), self.nearest(rows, subset, Side::Any)?);
        let correct = (rows.iter().zip(nearest))
            .filter(|&(&row, voter)| voter.is_some() && labels.of(voter.row) == labels.of(row));
        Ok(correct.map(|(&row, _)| row).collect())
    }

    fn memo(&self) -> MutexGuard<'_, Memo> {
        self.memo.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_local() -> Error {
    let problem = "this method needs all rows in one process, so it cannot run on a cluster";
    Error::Unsupported(problem.into())
}
