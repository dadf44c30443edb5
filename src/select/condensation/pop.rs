use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::data::{Class, Labels, Row, category_bits};
use crate::distance::Points;
use crate::select::{Outcome, Reason, Selector, Task};
use crate::{Error, Metric, Result};

/// Patterns by ordered projections (Riquelme, Aguilar-Ruiz and Toro, 2003): keeps the rows at which
/// the class changes along some column.
///
/// Equal values are arranged so that the class changes seldom, and a missing value keeps its row.
/// The rules for equal values and for nominal columns have not been verified against the paper. It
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
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pop {
    /// Which of a category's least weak rows are spared.
    pub nominal_ties: NominalTies,
}

impl Default for Pop {
    fn default() -> Self {
        Self {
            nominal_ties: NominalTies::First,
        }
    }
}

impl Selector for Pop {
    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        if matches!(task.search.metric(), Metric::Cosine | Metric::Precomputed) {
            let problem = "POP reads columns, so it cannot use metric 'cosine' or 'precomputed'";
            return Err(Error::Unsupported(problem.into()));
        }
        let (points, labels) = (task.search.engine()?.points(), task.labels());
        let (nominal, numeric): (Vec<usize>, Vec<usize>) =
            (0..points.width()).partition(|&column| points.is_nominal(column));
        let stage = task.context().stage("projections", points.width());
        let projections = Projections::new(points, labels, task.rows());

        // A row's strength is the number of columns so far that added nothing to its weakness.
        let strengths: Vec<AtomicU32> = task.rows().iter().map(|_| AtomicU32::new(0)).collect();
        numeric.par_iter().try_for_each(|&column| {
            for row in borders(projections.of(column)) {
                strengths[row as usize].fetch_add(1, Relaxed);
            }
            stage.advance(1)
        })?;
        let mut strengths: Vec<u32> = strengths.into_iter().map(AtomicU32::into_inner).collect();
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
        Ok(Outcome {
            scores: Some(scores),
            ..Outcome::new(reasons)
        })
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// Which of the least weak rows of a category [`Pop`] spares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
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

/// One row's place in a column.
#[derive(Clone, Copy)]
struct Mark {
    value: f64,
    class: Class,
    row: Row,
}

/// The columns of dense or sparse rows.
struct Projections<'a> {
    points: &'a Points,
    labels: &'a Labels,
    classes: Vec<Vec<Row>>,
    /// For sparse rows, the cells of each column that are not zero.
    stored: Vec<Vec<Mark>>,
}

impl<'a> Projections<'a> {
    fn new(points: &'a Points, labels: &'a Labels, rows: &[Row]) -> Self {
        let mut stored = Vec::new();
        if !points.is_dense() {
            stored.resize(points.width(), Vec::new());
            for (&row, &class) in rows.iter().zip(labels.classes()) {
                points.row(row).for_each(|column, value| {
                    if value != 0.0 {
                        stored[column].push(Mark { value, class, row });
                    }
                });
            }
        }
        Self {
            points,
            labels,
            classes: labels.by_class(rows),
            stored,
        }
    }

    /// The rows that may be a border of the column.
    fn of(&self, column: usize) -> Vec<Mark> {
        let mark = |row: Row| Mark {
            value: self.points.row(row).get(column),
            class: self.labels.of(row),
            row,
        };
        let Some(mut marks) = self.stored.get(column).cloned() else {
            return (0..self.labels.n_rows() as Row).map(mark).collect();
        };
        // A class's zeros stay together, so only its first and last can be a border.
        for rows in &self.classes {
            let mut zeros = rows
                .iter()
                .copied()
                .map(mark)
                .filter(|mark| mark.value == 0.0);
            marks.extend(zeros.next().into_iter().chain(zeros.next_back()));
        }
        marks
    }
}

/// The rows that are missing from a column, or end a run of one class along it.
fn borders(mut marks: Vec<Mark>) -> Vec<Row> {
    let missing = marks.extract_if(.., |mark| mark.value.is_nan());
    let mut borders: Vec<Row> = missing.map(|mark| mark.row).collect();
    // Adding 0 turns −0 into 0.
    marks.sort_unstable_by(|a, b| {
        (a.value + 0.0)
            .total_cmp(&(b.value + 0.0))
            .then((a.class, a.row).cmp(&(b.class, b.row)))
    });

    let mut blocks = marks.chunk_by_mut(|a, b| a.value == b.value).peekable();
    let mut previous = None;
    while let Some(block) = blocks.next() {
        let following = blocks.peek().map_or(&[][..], |next| &next[..]);
        let continues = |class: Class| {
            following
                .binary_search_by_key(&class, |mark| mark.class)
                .is_ok()
        };
        let mut classes = block.iter().map(|mark| mark.class);
        let last = classes.find(|&class| Some(class) != previous && continues(class));
        block.sort_by_key(|mark| (Some(mark.class) != previous, Some(mark.class) == last));
        previous = block.last().map(|mark| mark.class);
    }
    for run in marks.chunk_by(|a, b| a.class == b.class) {
        borders.extend(
            run.first()
                .into_iter()
                .chain(run[1..].last())
                .map(|mark| mark.row),
        );
    }
    borders
}
