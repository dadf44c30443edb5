//! What a method decided about each row.

use serde_json::{Map, Value};

use crate::data::Row;

/// Why a row was kept or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Reason {
    /// Kept by the method.
    Selected,
    /// Kept because the caller demanded it, or because its class may not lose rows.
    Protected,
    /// Removed by the method, and put back by a safeguard.
    Restored,
    /// Removed because its neighbourhood contradicts its label.
    Noise,
    /// Removed because it lies too close to another class, though its label may be right.
    Overlap,
    /// Removed because kept rows stand in for it.
    Redundant,
    /// Removed by chance.
    Unsampled,
}

impl Reason {
    /// Every reason, in the order of their numbers.
    pub const ALL: [Self; 7] = [
        Self::Selected,
        Self::Protected,
        Self::Restored,
        Self::Noise,
        Self::Overlap,
        Self::Redundant,
        Self::Unsampled,
    ];

    /// Whether the row stays.
    #[inline]
    pub fn is_kept(self) -> bool {
        matches!(self, Self::Selected | Self::Protected | Self::Restored)
    }

    /// The reason as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Selected => "selected",
            Self::Protected => "protected",
            Self::Restored => "restored",
            Self::Noise => "noise",
            Self::Overlap => "overlap",
            Self::Redundant => "redundant",
            Self::Unsampled => "unsampled",
        }
    }
}

/// A method's verdicts, indexed by position in the working order.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Each row's fate.
    pub reasons: Vec<Reason>,
    /// The method's own score for each row, if it has one; NaN for a row that got none.
    pub scores: Option<Vec<f64>>,
    /// In a weighted subset, a weight for each row. Only those of the rows kept matter.
    pub weights: Option<Vec<f64>>,
    /// The rows kept, best first, if the method ranks them.
    pub ranking: Option<Vec<Row>>,
    /// What else the method found, such as the level that it chose.
    pub details: Map<String, Value>,
}

impl Outcome {
    /// One reason for each row.
    pub fn new(reasons: Vec<Reason>) -> Self {
        Self {
            reasons,
            scores: None,
            weights: None,
            ranking: None,
            details: Map::new(),
        }
    }

    /// One reason and one score for each row.
    pub(super) fn scored(reasons: Vec<Reason>, scores: Vec<f64>) -> Self {
        Self {
            scores: Some(scores),
            ..Self::new(reasons)
        }
    }

    /// Keeps these of `n_rows` rows, and removes the others for one reason.
    pub fn keeping(n_rows: usize, kept: &[Row], others: Reason) -> Self {
        let mut outcome = Self::new(vec![others; n_rows]);
        outcome.mark(kept, Reason::Selected);
        outcome
    }

    /// Gives these rows a reason.
    pub fn mark(&mut self, rows: &[Row], reason: Reason) {
        rows.iter()
            .for_each(|&row| self.reasons[row as usize] = reason);
    }

    /// Keeps only these of the rows kept so far, and removes the rest of them for one reason.
    pub fn narrow(mut self, kept: &[Row], others: Reason) -> Self {
        self.reasons
            .iter_mut()
            .filter(|reason| reason.is_kept())
            .for_each(|r| *r = others);
        self.mark(kept, Reason::Selected);
        self
    }

    /// Sets the scores of some rows. The others have none.
    pub fn with_scores(mut self, scores: impl IntoIterator<Item = (Row, f64)>) -> Self {
        let mut all = vec![f64::NAN; self.reasons.len()];
        scores
            .into_iter()
            .for_each(|(row, score)| all[row as usize] = score);
        self.scores = Some(all);
        self
    }

    /// Adds a named finding.
    pub fn with_detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    /// The rows kept, ascending.
    pub fn kept(&self) -> Vec<Row> {
        (0..)
            .zip(&self.reasons)
            .filter(|(_, reason)| reason.is_kept())
            .map(|(row, _)| row)
            .collect()
    }
}
