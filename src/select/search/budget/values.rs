//! What each answer at each probe is worth. Values are integers, so their sums are exact.

use rustc_hash::FxHashMap;

use super::Objective;
use crate::data::{Class, Labels};
use crate::select::search::soft_vote::Belief;

/// The value of a certain answer at a probe of ordinary weight.
pub(super) const CERTAIN: f64 = 4096.0;
/// Beyond this many classes, only the values above 0 are stored.
const MAX_DENSE_CLASSES: usize = 128;

#[derive(Debug)]
pub(super) struct Values {
    n_probes: usize,
    /// Class after class.
    dense: Vec<u32>,
    sparse: FxHashMap<(Class, u32), u32>,
    /// The total if every probe got its best answer.
    best: i64,
}

impl Values {
    /// `class_sizes` are those of the table that the rows of `labels` were sampled from.
    pub fn new(
        beliefs: &[Belief],
        labels: &Labels,
        objective: Objective,
        class_sizes: &[usize],
    ) -> Self {
        let (n_probes, n_classes) = (beliefs.len(), labels.n_classes());
        let weights: Vec<f64> = match objective {
            Objective::Accuracy => {
                let sampled = labels.n_rows() as f64 / class_sizes.iter().sum::<usize>() as f64;
                let sizes = class_sizes.iter().zip(labels.sizes());
                sizes
                    .map(|(&all, &here)| sampled * all as f64 / here as f64)
                    .collect()
            }
            Objective::Balanced => {
                // By the teacher's own totals, which for a rare class differ much from its size.
                let mut masses = vec![0.0; n_classes];
                for &(class, p) in beliefs.iter().flatten() {
                    masses[class as usize] += f64::from(p);
                }
                let fair = n_probes as f64 / n_classes as f64;
                masses.iter().map(|mass| fair / mass.max(1.0)).collect()
            }
        };
        let dense_classes = if n_classes <= MAX_DENSE_CLASSES {
            n_classes
        } else {
            0
        };
        let mut values = Self {
            n_probes,
            dense: vec![0; n_probes * dense_classes],
            sparse: FxHashMap::default(),
            best: 0,
        };
        for (probe, belief) in beliefs.iter().enumerate() {
            let mut best = 0;
            for &(class, p) in belief {
                let value = (f64::from(p) * weights[class as usize] * CERTAIN + 0.5) as u32;
                best = best.max(value);
                if dense_classes > 0 {
                    values.dense[class as usize * n_probes + probe] = value;
                } else if value > 0 {
                    values.sparse.insert((class, probe as u32), value);
                }
            }
            values.best += i64::from(best);
        }
        values
    }

    /// The value of answering `class` at a probe.
    #[inline]
    pub fn of(&self, class: Class, probe: u32) -> u32 {
        match self
            .dense
            .get(class as usize * self.n_probes + probe as usize)
        {
            Some(&value) => value,
            None => self.sparse.get(&(class, probe)).copied().unwrap_or(0),
        }
    }

    /// A total as a share of the most that any rule could get.
    pub fn share_of_best(&self, total: i64) -> f64 {
        total as f64 / self.best.max(1) as f64
    }
}
