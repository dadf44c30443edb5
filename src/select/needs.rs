//! What a method needs of the data.

use super::Task;
use crate::{Error, Metric, Result};

/// What a method reads of the cells. Each level includes those before it. The text says who reads
/// them, for the message that refuses other data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    /// Not even distances.
    Nothing,
    /// The cells, which it scales for itself.
    Cells,
    /// Distances, in any metric.
    Distances,
    /// Single columns, which cosine and precomputed distances do not have.
    Columns(&'static str),
    /// Numeric columns without missing values, so that a mean of rows is a point. It implies
    /// [`Needs::local_rows`].
    Coordinates(&'static str),
}

/// What a method needs with its settings. It is checked before the method runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// A class for each row.
    pub classes: bool,
    /// What it reads of the cells.
    pub reads: Reads,
    /// All rows in this process, rather than on a cluster.
    pub local_rows: bool,
}

impl Needs {
    /// The needs of a method that makes only the queries of [`Search`](crate::neighbors::Search),
    /// or that sends its other work to where the rows are.
    pub const QUERIES: Self = Self {
        classes: true,
        reads: Reads::Distances,
        local_rows: false,
    };
    /// The needs of a method that calls [`Task::engine`].
    pub const ENGINE: Self = Self {
        local_rows: true,
        ..Self::QUERIES
    };
    /// No needs at all.
    pub const NOTHING: Self = Self {
        classes: false,
        reads: Reads::Nothing,
        local_rows: false,
    };

    /// The same needs, but for what is read.
    pub const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }

    /// What two methods need between them.
    pub fn and(self, other: Self) -> Self {
        Self {
            classes: self.classes || other.classes,
            reads: self.reads.max(other.reads),
            local_rows: self.local_rows || other.local_rows,
        }
    }

    pub(super) fn check(self, task: &Task<'_>) -> Result<()> {
        if self.classes && !task.has_classes() {
            return Err(Error::Unsupported(
                "this method needs a class for each row".into(),
            ));
        }
        if self.local_rows {
            task.engine()?;
        }
        let has_columns = !matches!(task.search.metric(), Metric::Cosine | Metric::Precomputed);
        match self.reads {
            Reads::Columns(who) if !has_columns => Err(Error::Unsupported(format!(
                "{who} reads columns, so it cannot use metric 'cosine' or 'precomputed'"
            ))),
            Reads::Coordinates(who) if !task.engine()?.points().has_coordinates() => {
                Err(Error::Unsupported(format!(
                    "{who} needs numeric columns without missing values, \
                     and a metric other than 'cosine' or 'precomputed'"
                )))
            }
            _ => Ok(()),
        }
    }
}
