//! The most representative rows, by greedy facility location.
//!
//! `classes` takes each class by itself, `clients` merges its copies, `rounds` draws samples that
//! grow with the ranking, and `greedy` ranks each of a sample's `regions` on the links between its rows.

mod classes;
mod clients;
mod greedy;
mod regions;
mod rounds;

use serde::{Deserialize, Serialize};

pub(crate) use self::classes::ClassRanking;
use self::classes::rank_classes;
use self::greedy::Pick;
pub(crate) use self::regions::RegionRanking;
use crate::Result;
use crate::data::Class;
use crate::select::shared::next_classes;
use crate::select::{Needs, Outcome, Reason, Selector, Size, Task, fixed_rows};

/// Ranks the most representative rows, with or without classes.
///
/// Each next row is the one that most lowers the weighted sum of every row's distance to its
/// nearest member, within its class. The [ranking](crate::Selection::ranking) is nested: that of
/// a smaller size is the start of that of a larger one. Rows that must stay come first.
///
/// Up to 2,048 distinct rows in a class this is the exact greedy algorithm. Beyond that the gains
/// are estimated on samples, in linear memory. A chosen row's score is its gain.
///
/// ```
/// use isel_rs::select::{Size, coreset::CoverageSelector};
/// use isel_rs::{Context, Options, Prepared, Rules, Table, Target};
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [3.0], [20.0], [21.0], [23.0]];
/// let (table, none) = (Table::dense(x.view())?, Target::default());
/// let rows = Prepared::with_target(table, &none, &Options::default(), &Context::default())?;
/// let selection = rows.select(&CoverageSelector { size: Size::Count(2) }, &Rules::default())?;
/// assert_eq!(selection.ranking, Some(vec![3, 5]));
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoverageSelector {
    /// How many rows to keep. The safeguards may add to them.
    pub size: Size,
}

impl Default for CoverageSelector {
    fn default() -> Self {
        Self {
            size: Size::Fraction(0.1),
        }
    }
}

impl CoverageSelector {
    /// The class of each row to be chosen, in the order of the ranking, and why the row stays.
    fn places(&self, task: &Task<'_>) -> Result<Vec<(Class, Reason)>> {
        let (labels, floor) = (task.labels(), task.rules.min_per_class);
        self.size.check_counts(labels)?;
        let mut counts = fixed_rows(Some(&self.size), task)?;
        let mut free = self.size.total(labels) - counts.iter().sum::<usize>();
        let quotas = if self.size.is_by_class() {
            self.size.quotas(labels)
        } else {
            labels.sizes().to_vec()
        };
        let most: Vec<usize> = (quotas.iter().zip(labels.sizes()))
            .map(|(&quota, &rows)| quota.max(floor.min(rows)))
            .collect();
        let (spared, mut places) = (task.spared_classes(), Vec::new());
        for class in next_classes(task, &counts, &most) {
            let count = &mut counts[class as usize];
            let is_asked = free > 0 && *count < quotas[class as usize];
            if !is_asked && *count >= floor {
                break;
            }
            (*count, free) = (*count + 1, free - usize::from(is_asked));
            if !spared[class as usize] {
                let reason = if is_asked {
                    Reason::Selected
                } else {
                    Reason::Restored
                };
                places.push((class, reason));
            }
        }
        Ok(places)
    }
}

impl Selector for CoverageSelector {
    fn check(&self) -> Result<()> {
        self.size.check()
    }

    fn needs(&self) -> Needs {
        Needs {
            classes: false,
            ..Needs::QUERIES
        }
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, places, spared) = (task.labels(), self.places(task)?, task.spared_classes());
        let mut counts = vec![0; labels.n_classes()];
        places
            .iter()
            .for_each(|place| counts[place.0 as usize] += 1);
        let picks = rank_classes(task, &counts)?;
        let mut picks: Vec<_> = picks.into_iter().map(Vec::into_iter).collect();

        let mut ranking =
            task.rows_where(|row| spared[labels.of(row) as usize] || task.must_stay(row));
        let mut outcome = Outcome::keeping(task.n_rows(), &[], Reason::Redundant);
        outcome.mark(&ranking, Reason::Protected);
        // Gains were found with weights of at most 1.
        let unit = task.largest_weight();
        let mut scores = Vec::new();
        for (class, reason) in places {
            if let Some(Pick { row, gain }) = picks[class as usize].next() {
                outcome.mark(&[row], reason);
                ranking.push(row);
                scores.push((row, gain * unit));
            }
        }
        outcome.ranking = Some(ranking);
        Ok(outcome.with_scores(scores))
    }

    fn condenses(&self) -> bool {
        false
    }

    fn uses_weights(&self) -> bool {
        true
    }

    fn uses_keep(&self) -> bool {
        true
    }
}
