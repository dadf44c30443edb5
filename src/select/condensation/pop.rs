use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::{Class, Row, category_bits};
use crate::distance::Points;
use crate::select::{Needs, Outcome, Reads, Reason, Selector, Task};

/// Patterns by ordered projections (Riquelme, Aguilar-Ruiz and Toro, 2003): keeps the rows at which
/// the class changes along some column.
///
/// Equal values stay in the working order, and a missing value keeps its row. The rules for equal
/// values and for nominal columns are KEEL's, whose results are the published ones. It
/// reads columns, not distances, and refuses cosine and precomputed ones. A row's score is its
/// weakness: the number of columns that do not need it. The cost is one sort for each column, and
/// O(n) memory for each thread.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::condensation::Pop;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0]];
/// let selection = Pop::default().select(x.view(), &[0, 0, 0, 0, 1, 1, 1])?;
/// assert_eq!(selection.indices, [0, 3, 4, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pop {
    /// Which of a category's least weak rows are spared.
    pub nominal_ties: NominalTies,
}

impl Default for Pop {
    fn default() -> Self {
        Self {
            nominal_ties: NominalTies::All,
        }
    }
}

impl Selector for Pop {
    fn needs(&self) -> Needs {
        Needs::ENGINE.reading(Reads::Columns("POP"))
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (points, labels) = (task.engine()?.points(), task.labels());
        let (nominal, numeric): (Vec<usize>, Vec<usize>) =
            (0..points.width()).partition(|&column| points.is_nominal(column));
        let stage = task.context().stage("projections", points.width());
        let projections = Projections::new(points, labels.classes());

        // A row's strength is the number of columns so far that added nothing to its weakness.
        // It starts as if every numeric column were all zeros, as a sparse one nearly is.
        let if_zeros = |row: Row| i32::from(ends_run(labels.classes(), row as usize));
        let initial = |&row: &Row| AtomicI32::new(numeric.len() as i32 * if_zeros(row));
        let strengths: Vec<AtomicI32> = task.rows().iter().map(initial).collect();
        numeric.par_iter().try_for_each(|&column| {
            projections.visit(column, |row, is_border| {
                let change = i32::from(is_border) - if_zeros(row);
                if change != 0 {
                    strengths[row as usize].fetch_add(change, Relaxed);
                }
            });
            stage.advance(1)
        })?;
        let mut strengths: Vec<u32> = (strengths.into_iter())
            .map(|strength| strength.into_inner() as u32)
            .collect();
        for column in nominal {
            let keys: Vec<f64> = task
                .rows()
                .iter()
                .map(|&row| points.row(row).get(column))
                .collect();
            self.spare(&keys, &mut strengths);
            stage.advance(1)?;
        }

        let judge = |strength: u32| {
            let reason = if strength > 0 {
                Reason::Selected
            } else {
                Reason::Redundant
            };
            (reason, points.width() as f64 - f64::from(strength))
        };
        let (reasons, scores) = strengths.into_iter().map(judge).unzip();
        Ok(Outcome::scored(reasons, scores))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// Which of the least weak rows of a category [`Pop`] spares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NominalTies {
    /// The first, which keeps at most one row for each category of purely nominal data.
    First,
    /// All, as KEEL does, which removes nothing from purely nominal data.
    All,
}

impl Pop {
    /// Strengthens the strongest rows of each category, and the rows that have none.
    fn spare(&self, keys: &[f64], strengths: &mut [u32]) {
        let mut strongest: FxHashMap<u64, u32> = FxHashMap::default();
        for (&key, &strength) in keys.iter().zip(&*strengths) {
            let most = strongest.entry(category_bits(key)).or_default();
            *most = strength.max(*most);
        }
        for (&key, strength) in keys.iter().zip(strengths) {
            if key.is_nan() || strongest.get(&category_bits(key)) == Some(strength) {
                *strength += 1;
                if self.nominal_ties == NominalTies::First {
                    strongest.remove(&category_bits(key));
                }
            }
        }
    }
}

/// Whether a place is the first or last of a run of one class.
fn ends_run(classes: &[Class], at: usize) -> bool {
    let is_like = |other: usize| classes.get(other) == Some(&classes[at]);
    !(is_like(at.wrapping_sub(1)) && is_like(at + 1))
}

/// The columns of dense or sparse rows.
struct Projections<'a> {
    points: &'a Points,
    classes: &'a [Class],
    /// For sparse rows, those that are not zero in each column.
    stored: Vec<Vec<Row>>,
}

impl<'a> Projections<'a> {
    fn new(points: &'a Points, classes: &'a [Class]) -> Self {
        let mut stored = Vec::new();
        if !points.is_dense() {
            stored.resize(points.width(), Vec::new());
            for row in 0..classes.len() as Row {
                points.row(row).for_each(|column, value| {
                    if value != 0.0 {
                        stored[column].push(row);
                    }
                });
            }
        }
        Self {
            points,
            classes,
            stored,
        }
    }

    /// Tells of each row whether it is missing from the column, or ends a run of one class along it.
    /// It may skip a zero whose neighbours in the working order are zeros too.
    fn visit(&self, column: usize, mut tell: impl FnMut(Row, bool)) {
        let n = self.classes.len() as Row;
        let around = |reach: Row| {
            let stored = self.stored.get(column)?.iter().copied();
            let mut rows: Vec<Row> = ([0].into_iter().chain(stored).chain([n - 1]))
                .flat_map(|row| row.saturating_sub(reach)..n.min(row + reach + 1))
                .collect();
            rows.sort_unstable();
            rows.dedup();
            Some(rows)
        };
        // The outer rows are listed only as the neighbours of the inner ones.
        let (inner, outer) = (around(1), around(2).unwrap_or_else(|| (0..n).collect()));
        // Adding 0 turns −0 into 0.
        let cell = |row: Row| (self.points.row(row).get(column) + 0.0, row);
        let mut cells: Vec<(f64, Row)> = outer.into_iter().map(cell).collect();
        (cells.extract_if(.., |(value, _)| value.is_nan())).for_each(|(_, row)| tell(row, true));
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let classes: Vec<Class> =
            (cells.iter().map(|&(_, row)| self.classes[row as usize])).collect();
        for (at, &(_, row)) in cells.iter().enumerate() {
            if (inner.as_ref()).is_none_or(|inner| inner.binary_search(&row).is_ok()) {
                tell(row, ends_run(&classes, at));
            }
        }
    }
}
