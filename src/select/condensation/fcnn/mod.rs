mod sparse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::sparse::SparseRows;
use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::{Neighbor, Search, Side};
use crate::select::{Outcome, Reason, Selector, Task};

/// Fast condensed nearest neighbour (FCNN1; Angiulli, 2007): starts from the most central row of
/// each class. In each round, every member nominates the nearest enemy among the rows nearest to it.
///
/// The central row is the one nearest to the class's mean. With nominal or missing values, and under
/// cosine or precomputed distances, it is the medoid, which can take O(n²) distances to find. A kept
/// row's score is the round in which it joined, from 0. A round queries only the rows that a new
/// member may be nearer to. Memory is O(n).
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::condensation::Fcnn;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0]];
/// let selection = Fcnn::default().select(x.view(), &[0, 0, 0, 0, 1, 1, 1])?;
/// assert_eq!(selection.indices, [2, 5]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fcnn {}

impl Selector for Fcnn {
    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let mut newcomers = task
            .search
            .representatives(&task.labels().by_class(task.rows()))?;
        let mut assignment = Assignment::new(task);
        while !newcomers.is_empty() {
            assignment.admit(&newcomers)?;
            newcomers = assignment.nominees();
            if newcomers
                .iter()
                .all(|&row| assignment.duplicates_its_member(row))
            {
                assignment.admit_duplicates();
                newcomers = assignment.nominees();
            }
        }
        let judge = |round: &f64| {
            if round.is_nan() {
                Reason::Redundant
            } else {
                Reason::Selected
            }
        };
        let reasons = assignment.rounds.iter().map(judge).collect();
        Ok(Outcome::scored(reasons, assignment.rounds))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// The subset, and the rows outside it, each assigned to its nearest member.
struct Assignment<'a> {
    search: &'a dyn Search,
    sparse: Option<SparseRows<'a>>,
    outside: Vec<Row>,
    /// Indexed by row: its nearest member, while it is outside.
    nearest: Vec<Neighbor>,
    /// Indexed by row: the round in which it joined, or NaN.
    rounds: Vec<f64>,
    next_round: usize,
}

impl<'a> Assignment<'a> {
    fn new(task: &Task<'a>) -> Self {
        Self {
            search: task.search,
            sparse: (task.engine().ok()).and_then(|engine| SparseRows::new(engine, task.rows())),
            outside: task.rows().to_vec(),
            nearest: vec![Neighbor::NONE; task.n_rows()],
            rounds: vec![f64::NAN; task.n_rows()],
            next_round: 0,
        }
    }

    /// Adds members, each so many rounds from now.
    fn join(&mut self, rows: impl Iterator<Item = (usize, Row)>) {
        let now = self.next_round;
        for (delay, row) in rows {
            self.rounds[row as usize] = (now + delay) as f64;
            self.next_round = self.next_round.max(now + delay + 1);
        }
        self.outside
            .retain(|&row| self.rounds[row as usize].is_nan());
    }

    /// Adds one round's members, and reassigns the rows that are nearer to one of them.
    fn admit(&mut self, newcomers: &[Row]) -> Result<()> {
        self.join(newcomers.iter().map(|&row| (0, row)));
        if let Some(sparse) = &self.sparse {
            return sparse.offer(newcomers, &mut self.nearest);
        }
        let safe = self.safe_radii(newcomers)?;
        let at_risk = |&row: &Row| {
            let member = self.nearest[row as usize];
            safe.get(member.row as usize)
                .is_none_or(|&radius| member.rdist >= radius)
        };
        let queries: Vec<Row> = self
            .outside
            .par_iter()
            .with_min_len(4096)
            .copied()
            .filter(at_risk)
            .collect();
        let found = self.search.nearest(&queries, newcomers, 1, Side::Any)?;
        for (at, &row) in queries.iter().enumerate() {
            let member = &mut self.nearest[row as usize];
            *member = found.first(at).min(*member);
        }
        Ok(())
    }

    /// Indexed by member: a distance within which it keeps its rows. Empty if none can be given.
    fn safe_radii(&self, newcomers: &[Row]) -> Result<Vec<ReducedDistance>> {
        let (metric, n_rows) = (self.search.metric(), self.nearest.len());
        if self.next_round == 1
            || ReducedDistance::INFINITY.safe_half(metric) == ReducedDistance::ZERO
        {
            return Ok(Vec::new());
        }
        let mut has_rows = vec![false; n_rows];
        for &row in &self.outside {
            has_rows[self.nearest[row as usize].row as usize] = true;
        }
        let members: Vec<Row> = (0..n_rows as Row)
            .filter(|&row| has_rows[row as usize])
            .collect();
        let gaps = self.search.nearest(&members, newcomers, 1, Side::Any)?;
        let mut radii = vec![ReducedDistance::ZERO; n_rows];
        for (at, &member) in members.iter().enumerate() {
            radii[member as usize] = gaps.first(at).rdist.safe_half(metric);
        }
        Ok(radii)
    }

    /// The rows that are assigned to an enemy. Each item is that member, and the row with its
    /// distance.
    fn misclassified(&self) -> impl Iterator<Item = (Row, Neighbor)> {
        let labels = self.search.labels();
        self.outside.iter().filter_map(move |&row| {
            let member = self.nearest[row as usize];
            (labels.of(row) != labels.of(member.row))
                .then_some((member.row, Neighbor { row, ..member }))
        })
    }

    /// The nearest enemy among each member's rows.
    fn nominees(&self) -> Vec<Row> {
        let mut nominees = FxHashMap::default();
        for (member, enemy) in self.misclassified() {
            let nominee = nominees.entry(member).or_insert(enemy);
            *nominee = enemy.min(*nominee);
        }
        let mut rows: Vec<Row> = nominees.values().map(|nominee| nominee.row).collect();
        rows.sort_unstable();
        rows
    }

    /// Whether a row is a later duplicate of its member, so that no row would ever be assigned to it.
    fn duplicates_its_member(&self, row: Row) -> bool {
        let member = self.nearest[row as usize].row;
        member < row && self.search.are_duplicates(member, row)
    }

    /// Takes at once all the coming rounds that add only such duplicates. Duplicates with conflicting
    /// labels would otherwise cost a round each.
    fn admit_duplicates(&mut self) {
        let mut enemies: Vec<_> = self.misclassified().collect();
        enemies.par_sort_unstable();
        let queues = || {
            enemies
                .chunk_by(|a, b| a.0 == b.0)
                .map(|queue| queue.iter().map(|(_, enemy)| enemy.row))
        };
        let first_other =
            queues().filter_map(|mut queue| queue.position(|row| !self.duplicates_its_member(row)));
        let n_rounds = first_other.min().unwrap_or(usize::MAX);
        self.join(queues().flat_map(|queue| queue.take(n_rounds).enumerate()));
    }
}
