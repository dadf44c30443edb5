//! A subset on which a model's gradient is nearly that on all rows.
//!
//! `shards` deals a large table into parts that are solved apart. In each, `solve` has `residuals` fit the
//! pilots, `cells` cut the rows into runs of near ones, and `search` take one row from each cell
//! so that the `discrepancy` between the subset's sums and the table's is least.

mod auto_size;
mod cells;
mod discrepancy;
mod partitions;
mod residuals;
mod sample;
mod search;
mod shards;
mod solve;

use serde::{Deserialize, Serialize};

pub(crate) use self::auto_size::Sizing;
pub(crate) use self::shards::Matching;
use self::shards::select_counts;
use crate::select::size::auto_or;
use crate::select::{Needs, Outcome, Quota, Reads, Selector, Size, Task};
use crate::{Error, Metric, Result};

/// Picks a subset for training any model, with classes, values or no target.
///
/// Near rows form cells, and each cell gives one row, so that the subset's sums of residual times
/// feature match the table's under a linear model, a kernel machine and a forest. The columns are
/// scaled here, whatever the geometry says.
///
/// The plain subset keeps the class shares. [`Prepared::select_weighted`](crate::Prepared) gives a
/// better one, which favours hard rows and has weights that add up to those of all rows. A row's
/// score is its share of a place in the subset. Time and memory are linear.
///
/// ```
/// use isel_rs::select::{Size, coreset::CoresetSelector};
/// use isel_rs::{Context, Options, Prepared, Rules, Table, Target};
///
/// let x = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let y: Vec<f64> = x.iter().map(|x| x.sqrt()).collect();
/// let (table, target) = (Table::dense(x.view())?, Target::of_values(y));
/// let rows = Prepared::with_target(table, &target, &Options::default(), &Context::default())?;
/// let tenth = CoresetSelector { size: Some(Size::Fraction(0.1)) };
/// let weights = rows.select_weighted(&tenth, &Rules::default())?.weights.unwrap();
/// assert_eq!((weights.len(), weights.iter().sum::<f64>().round()), (20, 200.0));
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoresetSelector {
    /// How many rows to keep. `None`, which is `"auto"` in JSON, is the smallest size at which the
    /// selector's own models lose next to nothing on held-out rows.
    #[serde(with = "auto_or")]
    pub size: Option<Size>,
}

impl Selector for CoresetSelector {
    fn check(&self) -> Result<()> {
        self.size.as_ref().map_or(Ok(()), Size::check)
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING.reading(Reads::Cells)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        if task.search.metric() == Metric::Precomputed {
            let problem = "CoresetSelector reads columns, so it cannot use metric 'precomputed'";
            return Err(Error::Unsupported(problem.into()));
        }
        let quota = Quota::new(self.size.as_ref(), task)?;
        if self.size.is_some() {
            return select_counts(task, &quota);
        }
        let (quota, details) = auto_size::choose(task, &quota)?;

        Ok(Outcome {
            details,
            ..select_counts(task, &quota)?
        })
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

    fn gives_weights(&self) -> bool {
        true
    }
}
