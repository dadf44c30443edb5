//! The reward for predicting each class at each probe. Values are integers, so sums are exact.

use crate::data::Class;
use crate::model::soft_vote::Probabilities;

/// The value of a certain answer in a class of weight 1.
pub(crate) const CERTAIN: f64 = 4096.0;
/// Probabilities and weights are stored as multiples of 2 to minus these powers.
const PROBABILITY_BITS: u32 = 15;
const WEIGHT_BITS: u32 = 16;
/// Beyond this many classes, only the probabilities above 0 are stored.
const MAX_DENSE_CLASSES: usize = 128;

/// An answer's value is the probability of its class at the probe, times the class's weight.
#[derive(Debug)]
pub(crate) struct Values {
    n_probes: usize,
    /// Class after class.
    dense: Vec<u16>,
    /// Probe after probe, each from its place in `starts`.
    sparse: Vec<(Class, u16)>,
    starts: Vec<u32>,
    /// The sum of each class's probabilities.
    masses: Vec<f64>,
    /// Each is a weight times [`CERTAIN`].
    factors: Vec<u64>,
    /// What each stored probability is further multiplied by; empty if by 1.
    multipliers: Vec<f32>,
}

impl Values {
    /// Room for the probabilities at so many probes. Every class has weight 1.
    pub fn new(n_probes: usize, n_classes: usize) -> Self {
        let is_dense = n_classes <= MAX_DENSE_CLASSES;
        let mut values = Self {
            n_probes,
            dense: vec![0; if is_dense { n_probes * n_classes } else { 0 }],
            sparse: Vec::new(),
            starts: vec![0],
            masses: vec![0.0; n_classes],
            factors: Vec::new(),
            multipliers: Vec::new(),
        };
        values.weigh(&vec![1.0; n_classes]);
        values
    }

    /// Records the probabilities at the next probe.
    pub fn push(&mut self, probabilities: &Probabilities) {
        let probe = self.starts.len() - 1;
        for &(class, p) in probabilities {
            self.masses[class as usize] += f64::from(p);
            let stored = (p * (1 << PROBABILITY_BITS) as f32 + 0.5) as u16;
            match self.dense.get_mut(class as usize * self.n_probes + probe) {
                Some(place) => *place = stored,
                None if stored > 0 => self.sparse.push((class, stored)),
                None => {}
            }
        }
        self.starts.push(self.sparse.len() as u32);
    }

    /// How many probes each class is expected to have.
    pub fn masses(&self) -> &[f64] {
        &self.masses
    }

    /// Sets the weight of each class.
    pub fn weigh(&mut self, weights: &[f64]) {
        let largest = f64::from(u32::MAX / 2);
        let factor = |weight: &f64| (weight * CERTAIN).min(largest) * f64::from(1 << WEIGHT_BITS);
        self.factors = weights.iter().map(|weight| factor(weight) as u64).collect();
    }

    /// Multiplies the value of each class at each probe. All probes must have been recorded.
    pub fn multiply(&mut self, by: impl Fn(Class, u32) -> f32) {
        let dense = self
            .dense
            .iter()
            .enumerate()
            .map(|(at, &stored)| match stored {
                0 => 0.0,
                _ => by((at / self.n_probes) as Class, (at % self.n_probes) as u32),
            });
        let by = &by;
        let sparse = (0..self.n_probes as u32).flat_map(|probe| {
            self.listed(probe)
                .iter()
                .map(move |entry| by(entry.0, probe))
        });
        self.multipliers = dense.chain(sparse).collect();
    }

    /// The value of answering `class` at a probe.
    #[inline]
    pub fn of(&self, class: Class, probe: u32) -> u32 {
        let mut at = class as usize * self.n_probes + probe as usize;
        let stored = self.dense.get(at).copied().unwrap_or_else(|| {
            let found = self.listed(probe).iter().position(|entry| entry.0 == class);
            found.map_or(0, |place| {
                at = self.starts[probe as usize] as usize + place;
                self.sparse[at].1
            })
        });
        let product = u64::from(stored) * self.factors[class as usize];
        let value = (product >> (PROBABILITY_BITS + WEIGHT_BITS)) as u32;
        (self.multipliers.get(at)).map_or(value, |multiplier| (value as f32 * multiplier) as u32)
    }

    fn listed(&self, probe: u32) -> &[(Class, u16)] {
        let at = probe as usize;
        &self.sparse[self.starts[at] as usize..self.starts[at + 1] as usize]
    }

    /// The most that any rule could get.
    pub fn best(&self) -> i64 {
        let best_at = |probe: u32| {
            let dense = 0..(self.dense.len() / self.n_probes) as Class;
            let classes = dense.chain(self.listed(probe).iter().map(|entry| entry.0));
            i64::from(
                classes
                    .map(|class| self.of(class, probe))
                    .max()
                    .unwrap_or(0),
            )
        };
        (0..self.n_probes as u32).map(best_at).sum()
    }
}
