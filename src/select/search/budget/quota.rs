//! What the size and the safeguards demand of the subset.

use crate::data::Class;
use crate::select::{Size, Task};
use crate::{Error, Result};

/// Demands that can be met.
#[derive(Clone, Debug)]
pub(super) struct Quota {
    /// The fewest rows of each class.
    pub least: Vec<usize>,
    /// The number of rows in all, unless the search chooses it.
    pub total: Option<usize>,
}

impl Quota {
    pub fn new(size: Option<&Size>, task: &Task<'_>) -> Result<Self> {
        let (labels, floor) = (task.labels(), task.rules.min_per_class);
        let spared = task.spared_classes();
        let least: Vec<usize> = (labels.sizes().iter().zip(&spared))
            .map(|(&rows, &spared)| if spared { rows } else { floor.min(rows) })
            .collect();
        let refuse = |problem: String| Err(Error::setting("size", problem));
        let (n, needed) = (labels.n_rows(), least.iter().sum::<usize>());
        match size {
            None => Ok(Self { least, total: None }),
            Some(&Size::Count(count)) if count > n => refuse(format!(
                "{count} rows were asked for, but there are only {n}"
            )),
            Some(size @ Size::PerClass(counts)) => {
                for (class, &rows) in labels.sizes().iter().enumerate() {
                    let Some(&count) = counts.get(&labels.code(class as Class)) else {
                        continue;
                    };
                    let asked = format!("{count} rows were asked of a class that has {rows}");
                    if count > rows {
                        return refuse(asked);
                    } else if count < rows && spared[class] {
                        return refuse(format!("{asked}, which sampling_strategy keeps whole"));
                    } else if count < least[class] {
                        return refuse(format!("{asked}, but min_per_class is {floor}"));
                    }
                }
                match size.total(labels) {
                    0 => refuse("every count is 0".to_owned()),
                    total => Ok(Self {
                        least: size.quotas(labels),
                        total: Some(total),
                    }),
                }
            }
            Some(size) => match size.total(labels) {
                total if total >= needed => Ok(Self {
                    least,
                    total: Some(total),
                }),
                total => {
                    let whole = if spared.contains(&true) {
                        ", and the classes that sampling_strategy keeps whole,"
                    } else {
                        ""
                    };
                    refuse(format!(
                        "it allows {total} of the {n} rows, but min_per_class={floor} for {} \
                         classes{whole} takes {needed}",
                        least.len()
                    ))
                }
            },
        }
    }

    /// The size of the smallest subset that meets the demands.
    pub fn fewest(&self) -> usize {
        self.total
            .unwrap_or_else(|| self.least.iter().sum::<usize>().max(1))
    }
}
