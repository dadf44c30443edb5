use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::Result;
use crate::data::Row;
use crate::distance::Rank;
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fcnn {}

impl Selector for Fcnn {
    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (search, labels) = (task.search, task.labels());
        let mut newcomers =
            crate::structures::representatives(search.engine()?, &labels.by_class(task.rows()))?;
        let mut outcome = Outcome::new(vec![Reason::Redundant; task.n_rows()]);
        let mut rounds = Vec::new();
        let mut cells = Assignment::new(task);
        for round in 0u32.. {
            if newcomers.is_empty() {
                break;
            }
            outcome.mark(&newcomers, Reason::Selected);
            rounds.extend(newcomers.iter().map(|&row| (row, f64::from(round))));
            cells
                .outside
                .retain(|&(row, _)| !outcome.reasons[row as usize].is_kept());
            cells.admit(&newcomers)?;
            newcomers = cells.nominees();
        }
        Ok(outcome.with_scores(rounds))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// The rows outside the subset, each assigned to its nearest member.
struct Assignment<'a> {
    search: &'a dyn Search,
    outside: Vec<(Row, Neighbor)>,
}

impl<'a> Assignment<'a> {
    fn new(task: &Task<'a>) -> Self {
        let outside = task
            .rows()
            .iter()
            .map(|&row| (row, Neighbor::NONE))
            .collect();
        Self {
            search: task.search,
            outside,
        }
    }

    /// Reassigns the rows that are nearer to one of the new members.
    fn admit(&mut self, newcomers: &[Row]) -> Result<()> {
        let safe = self.safe_radii(newcomers)?;
        let at_risk = |member: &Neighbor| {
            safe.get(member.row as usize)
                .is_none_or(|&radius| member.rank >= radius)
        };
        let (queries, members): (Vec<Row>, Vec<&mut Neighbor>) = (self.outside.iter_mut())
            .filter(|(_, member)| at_risk(member))
            .map(|(row, member)| (*row, member))
            .unzip();
        let found = self.search.nearest(&queries, newcomers, 1, Side::Any)?;
        for (at, member) in members.into_iter().enumerate() {
            *member = found.first(at).min(*member);
        }
        Ok(())
    }

    /// Indexed by member: a rank within which it keeps its rows. Empty if none can be given.
    fn safe_radii(&self, newcomers: &[Row]) -> Result<Vec<Rank>> {
        let (metric, n_rows) = (self.search.metric(), self.search.labels().n_rows());
        if Rank::INFINITY.safe_half(metric) == Rank::ZERO {
            return Ok(Vec::new());
        }
        let mut has_rows = vec![false; n_rows];
        for (_, member) in self.outside.iter().filter(|(_, member)| member.is_some()) {
            has_rows[member.row as usize] = true;
        }
        let members: Vec<Row> = (0..n_rows as Row)
            .filter(|&row| has_rows[row as usize])
            .collect();
        let gaps = self.search.nearest(&members, newcomers, 1, Side::Any)?;
        let mut radii = vec![Rank::ZERO; n_rows];
        for (at, &member) in members.iter().enumerate() {
            radii[member as usize] = gaps.first(at).rank.safe_half(metric);
        }
        Ok(radii)
    }

    /// The nearest enemy among each member's rows.
    fn nominees(&self) -> Vec<Row> {
        let labels = self.search.labels();
        let mut nominees = FxHashMap::default();
        for &(row, member) in &self.outside {
            if labels.of(row) != labels.of(member.row) {
                let nominee = nominees.entry(member.row).or_insert(Neighbor::NONE);
                *nominee = Neighbor { row, ..member }.min(*nominee);
            }
        }
        let mut rows: Vec<Row> = nominees.values().map(|nominee| nominee.row).collect();
        rows.sort_unstable();
        rows
    }
}
