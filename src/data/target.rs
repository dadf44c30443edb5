//! Each row's class or value, if any, its weight, and whether it must stay.

use super::{Labels, Row};
use crate::rng::{GAMMA, mix};
use crate::runtime::same_length;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    None,
    Classes(Vec<u32>),
    Values(Vec<f64>),
}

/// What each row is to predict, if anything, how much it counts, and whether it must stay.
/// The default is no target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    kind: Kind,
    weights: Option<Vec<f64>>,
    keep: Option<Vec<bool>>,
    inferred: Option<Vec<bool>>,
}

impl Target {
    /// A class code for each row. The codes need not be consecutive.
    pub fn of_classes(codes: impl Into<Vec<u32>>) -> Self {
        Self {
            kind: Kind::Classes(codes.into()),
            ..Self::default()
        }
    }

    /// A finite number for each row.
    pub fn of_values(values: impl Into<Vec<f64>>) -> Self {
        Self {
            kind: Kind::Values(values.into()),
            ..Self::default()
        }
    }

    /// Gives each row a weight, which is finite and not negative.
    pub fn with_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self {
            weights: Some(weights.into()),
            ..self
        }
    }

    /// Says for each row whether it must stay. Such rows count toward a selector's size.
    pub fn with_keep(self, keep: impl Into<Vec<bool>>) -> Self {
        Self {
            keep: Some(keep.into()),
            ..self
        }
    }

    /// Says for each row whether its class was inferred, rather than given.
    pub fn with_inferred(self, inferred: impl Into<Vec<bool>>) -> Self {
        Self {
            inferred: Some(inferred.into()),
            ..self
        }
    }

    pub(crate) fn inferred(&self) -> Option<&[bool]> {
        self.inferred.as_deref()
    }

    /// Whether each row must stay, if that was said.
    pub fn keep(&self) -> Option<&[bool]> {
        self.keep.as_deref()
    }

    /// Each row's class code, if the target is classes.
    pub fn classes(&self) -> Option<&[u32]> {
        match &self.kind {
            Kind::Classes(codes) => Some(codes),
            _ => None,
        }
    }

    /// Each row's value, if the target is values.
    pub fn values(&self) -> Option<&[f64]> {
        match &self.kind {
            Kind::Values(values) => Some(values),
            _ => None,
        }
    }

    /// Each row's weight, if the rows have weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The classes of so many rows, once the target is checked. Rows without classes are of one.
    pub(crate) fn labels(&self, n_rows: usize) -> Result<Labels> {
        self.check(n_rows)?;
        let Some(codes) = self.classes() else {
            return Ok(Labels::new(std::iter::repeat_n(0, n_rows)));
        };
        let labels = Labels::new(codes.iter().copied());
        (labels.n_classes() > 1)
            .then_some(labels)
            .ok_or(Error::OneClass)
    }

    fn check(&self, n_rows: usize) -> Result<()> {
        if let Some(codes) = self.classes() {
            same_length("labels (one for each row)", n_rows, codes.len())?;
        }
        if let Some(values) = self.values() {
            same_length("target values (one for each row)", n_rows, values.len())?;
            refuse_numbers("target", values, f64::MIN, "finite")?;
        }
        if let Some(weights) = self.weights() {
            same_length("weights (one for each row)", n_rows, weights.len())?;
            refuse_numbers("sample_weight", weights, 0.0, "finite and not negative")?;
            if weights.iter().all(|&weight| weight == 0.0) {
                return Err(Error::setting("sample_weight", "every weight is zero"));
            }
        }
        if let Some(inferred) = self.inferred() {
            same_length("inferred (one for each row)", n_rows, inferred.len())?;
        }
        if let Some(keep) = self.keep() {
            same_length("keep (one for each row)", n_rows, keep.len())?;
        }
        Ok(())
    }

    /// The target of these rows.
    pub(crate) fn restrict(&self, rows: &[Row]) -> Self {
        fn pick<T: Copy>(all: &[T], rows: &[Row]) -> Vec<T> {
            rows.iter().map(|&row| all[row as usize]).collect()
        }
        Self {
            kind: match &self.kind {
                Kind::None => Kind::None,
                Kind::Classes(codes) => Kind::Classes(pick(codes, rows)),
                Kind::Values(values) => Kind::Values(pick(values, rows)),
            },
            weights: self.weights().map(|weights| pick(weights, rows)),
            keep: self.keep().map(|keep| pick(keep, rows)),
            inferred: self.inferred().map(|inferred| pick(inferred, rows)),
        }
    }

    /// The weights, unless all are equal.
    pub(crate) fn uneven_weights(&self) -> Option<&[f64]> {
        (self.weights()).filter(|weights| weights.iter().any(|&weight| weight != weights[0]))
    }

    /// Hashes what is known of each row into its content, so that it too sets the working order.
    pub(crate) fn mix_into(&self, contents: &mut [u64]) {
        for numbers in [self.values(), self.uneven_weights()].into_iter().flatten() {
            for (content, x) in contents.iter_mut().zip(numbers) {
                // Adding 0 turns −0 into 0.
                *content = mix(content.wrapping_add(GAMMA)) ^ mix((x + 0.0).to_bits());
            }
        }
        for (content, &stays) in contents.iter_mut().zip(self.keep().unwrap_or(&[])) {
            if stays {
                *content = mix(content.wrapping_add(GAMMA));
            }
        }
    }
}

fn refuse_numbers(name: &str, numbers: &[f64], least: f64, rule: &str) -> Result<()> {
    match numbers.iter().position(|x| !(least..=f64::MAX).contains(x)) {
        Some(row) => {
            let problem = format!("each must be {rule}, but row {row} has {}", numbers[row]);
            Err(Error::setting(name, problem))
        }
        None => Ok(()),
    }
}
