//! What the size, the safeguards and the rows that must stay demand of a subset.

use serde::{Deserialize, Serialize};

use super::{Size, Task};
use crate::{Error, Result};

/// Demands that can be met.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Quota {
    /// The fewest rows of each class.
    pub least: Vec<usize>,
    /// The number of rows in all, unless the search chooses it.
    pub total: Option<usize>,
}

impl Quota {
    pub fn new(size: Option<&Size>, task: &Task<'_>) -> Result<Self> {
        let (labels, floor) = (task.labels(), task.rules.min_per_class);
        let spared = task.spared_classes();
        let fixed = fixed_rows(size, task)?;
        let guarded = task.guarded_rows().into_iter().zip(&fixed);
        let least: Vec<usize> = guarded
            .map(|(guarded, &fixed)| guarded.max(fixed))
            .collect();
        let refuse = |problem: String| Err(Error::setting("size", problem));
        let (n, needed) = (labels.n_rows(), least.iter().sum::<usize>());
        match size {
            None => Ok(Self { least, total: None }),
            Some(&Size::Count(count)) if count > n => refuse(format!(
                "{count} rows were asked for, but there are only {n}"
            )),
            Some(size @ (Size::PerClass(_) | Size::Balanced)) => {
                size.check_counts(labels)?;
                let counts = size.quotas(labels);
                for (class, (&count, &rows)) in counts.iter().zip(labels.sizes()).enumerate() {
                    let asked = format!("{count} rows were asked of a class that has {rows}");
                    if count < rows && spared[class] {
                        return refuse(format!("{asked}, which sampling_strategy keeps whole"));
                    } else if count < least[class] {
                        return refuse(format!("{asked}, but min_per_class is {floor}"));
                    }
                }
                match size.total(labels) {
                    0 => refuse("every count is 0".to_owned()),
                    total => Ok(Self {
                        least: counts,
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
                    let keep = if task.keep().is_some() {
                        " with keep"
                    } else {
                        ""
                    };
                    let classes = if task.has_classes() {
                        format!(" for {} classes", least.len())
                    } else {
                        String::new()
                    };
                    refuse(format!(
                        "it allows {total} of the {n} rows, but min_per_class={floor}{classes}{whole}{keep} takes {needed}"
                    ))
                }
            },
        }
    }

    /// The rows of a given total that may be of any class.
    pub fn free(&self) -> Option<usize> {
        Some(self.total? - self.least.iter().sum::<usize>())
    }

    /// What is still demanded once each class has its `fixed` rows.
    pub fn beyond(&self, fixed: &[usize]) -> Self {
        Self {
            least: self.least.iter().zip(fixed).map(|(a, b)| a - b).collect(),
            total: self.total.map(|all| all - fixed.iter().sum::<usize>()),
        }
    }

    /// The shares of a part and of the rest, from the class sizes of that part and of the whole.
    pub fn divide(&self, part: &[usize], whole: &[usize]) -> (Self, Self) {
        let share = |amount: usize, part: usize, whole: usize| {
            ((amount as u64 * part as u64 + whole as u64 / 2) / whole.max(1) as u64) as usize
        };
        let classes = 0..self.least.len();
        let least: Vec<usize> = (classes.clone())
            .map(|class| share(self.least[class], part[class], whole[class]))
            .collect();
        let sum = |counts: &[usize]| counts.iter().sum::<usize>();
        let (room, all_room) = (sum(part) - sum(&least), sum(whole) - sum(&self.least));
        let total = (self.free()).map(|free| sum(&least) + share(free, room, all_room));
        let rest = Self {
            least: classes
                .map(|class| self.least[class] - least[class])
                .collect(),
            total: self.total.zip(total).map(|(all, taken)| all - taken),
        };
        (Self { least, total }, rest)
    }

    /// A count for each class, as nearly in proportion to `masses` as the demands and the classes'
    /// `sizes` allow.
    pub fn counts(&self, masses: &[f64], sizes: &[usize]) -> Vec<usize> {
        let total = self.fewest();
        let bounds = self.least.iter().zip(sizes).zip(masses);
        // A class without mass gets rows only once the others are used up.
        let floor = masses.iter().fold(1e-270f64, |most, &mass| most.max(mass)) * 1e-30;
        let shares = |factor: f64| {
            (bounds.clone()).map(move |((&least, &size), mass)| {
                (factor * (mass.max(floor) / floor)).clamp(least as f64, size as f64)
            })
        };
        // Positive floats are ordered as their bits are.
        let (mut low, mut high) = (0, 1e20f64.to_bits());
        while low + 1 < high {
            let middle = u64::midpoint(low, high);
            let fits = shares(f64::from_bits(middle)).sum::<f64>() <= total as f64;
            *(if fits { &mut low } else { &mut high }) = middle;
        }
        let shares: Vec<f64> = shares(f64::from_bits(low)).collect();
        let mut counts: Vec<usize> = shares.iter().map(|&share| share as usize).collect();
        let mut open: Vec<usize> = (0..counts.len())
            .filter(|&c| counts[c] < sizes[c])
            .collect();
        open.sort_by(|&a, &b| shares[b].fract().total_cmp(&shares[a].fract()));
        let lacking = total - counts.iter().sum::<usize>();
        open.iter()
            .take(lacking)
            .for_each(|&class| counts[class] += 1);
        counts
    }

    /// The size of the smallest subset that meets the demands.
    pub fn fewest(&self) -> usize {
        self.total
            .unwrap_or_else(|| self.least.iter().sum::<usize>().max(1))
    }
}

/// For each class, the rows that must stay. Fails if the size has no room for them.
pub(crate) fn fixed_rows(size: Option<&Size>, task: &Task<'_>) -> Result<Vec<usize>> {
    let labels = task.labels();
    if size == Some(&Size::Balanced) && !task.has_classes() {
        return Err(Error::setting("size", "\"balanced\" needs classes"));
    }
    let mut fixed = vec![0; labels.n_classes()];
    for (&class, &stays) in labels.classes().iter().zip(task.keep().unwrap_or(&[])) {
        fixed[class as usize] += usize::from(stays);
    }
    let (named, allowed, place) = match size {
        None => return Ok(fixed),
        Some(size @ (Size::PerClass(_) | Size::Balanced)) => {
            let mut pairs = fixed.iter().zip(size.quotas(labels));
            let (&named, allowed) = pairs
                .find(|&(&named, allowed)| named > allowed)
                .unwrap_or((&0, 0));
            (named, allowed, " of one class")
        }
        Some(size) => (fixed.iter().sum(), size.total(labels), ""),
    };
    if named > allowed {
        let problem = format!("it names {named} rows{place}, but size allows only {allowed}");
        return Err(Error::setting("keep", problem));
    }
    Ok(fixed)
}

#[cfg(test)]
mod tests {
    use super::Quota;

    #[test]
    fn counts_follow_the_masses_within_the_bounds() {
        let counts = |least: [usize; 3], total, masses: [f64; 3]| {
            let quota = Quota {
                least: least.to_vec(),
                total: Some(total),
            };
            quota.counts(&masses, &[90, 9, 4])
        };
        assert_eq!(counts([0, 0, 0], 10, [6.0, 3.0, 1.0]), [6, 3, 1]);
        assert_eq!(counts([1, 1, 3], 10, [90.0, 9.0, 1.0]), [6, 1, 3]);
        assert_eq!(counts([1, 1, 1], 40, [1.0, 1.0, 1.0]), [27, 9, 4]);
        assert_eq!(counts([0, 0, 0], 20, [0.0, 1.0, 1.0]), [7, 9, 4]);
        assert_eq!(counts([1, 1, 1], 103, [1e300, 0.0, 1e-300]), [90, 9, 4]);
    }
}
