//! What the search maximises.

use super::weights::{Weights, factor_near};
use crate::Result;
use crate::data::{Labels, Row};
use crate::model::teacher::{LabelSupport, Neighborhoods, Probes, Teacher, Values};
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;
use crate::select::Quota;

const FEW_NEIGHBORS: usize = 4;

/// All that the search needs of the rows of `engine`. The teacher's long lists are not kept.
pub(super) struct Problem<'a> {
    pub engine: &'a Engine,
    /// What is asked of the members that are not fixed.
    pub quota: Quota,
    /// The rows that may join and leave, ascending.
    pub candidates: Vec<Row>,
    /// The rows that answer throughout, ascending. Lists and counts of members leave them out.
    pub fixed: Vec<Row>,
    pub probes: Probes,
    pub values: Values,
    /// The weight of each class.
    pub weights: Vec<f64>,
    pub supports: Vec<LabelSupport>,
    /// For each row, how many of its class have it as a neighbour.
    pub followers: Vec<u32>,
    /// For each class, the rows that are correct on all the other rows.
    pub correct_on_all: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(
        engine: &'a Engine,
        quota: Quota,
        candidates: Vec<Row>,
        weights: Weights,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (labels, teacher) = (engine.labels(), Teacher::fit(engine, rng)?);
        let probes = Probes::scatter(engine, teacher.neighbors(), teacher.unit(), rng);
        let mut values = teacher.values(engine, &probes)?;
        values.weigh(&weights.by_class);
        if let Some(factors) = &weights.by_row {
            values.multiply(|class, probe| {
                let anchor = probes.all[probe as usize].anchor;
                factor_near(factors, (labels, teacher.neighbors()), anchor, class)
            });
        }
        let mut followers = vec![0; labels.n_rows()];
        for (row, &class) in (0..).zip(labels.classes()) {
            for &near in teacher.neighbors().of(row) {
                followers[near as usize] += u32::from(labels.of(near) == class);
            }
        }
        Ok(Self {
            engine,
            quota,
            candidates,
            fixed: Vec::new(),
            probes,
            values,
            weights: weights.by_class,
            supports: teacher.supports(engine),
            followers,
            correct_on_all: correct_on_all(labels, teacher.neighbors()),
        })
    }

    /// All rows that answer, given these members.
    pub fn with_fixed(&self, members: &[Row]) -> Vec<Row> {
        [members, &self.fixed].concat()
    }

    /// Corrects the weights for the teacher's own totals, which for a rare class differ much from
    /// its size.
    pub fn weigh_by_masses(&mut self) {
        let classes = self
            .engine
            .labels()
            .sizes()
            .iter()
            .zip(self.values.masses());
        for (weight, (&size, mass)) in self.weights.iter_mut().zip(classes) {
            *weight *= (size * self.probes.per_row) as f64 / mass.max(1.0);
        }
        self.values.weigh(&self.weights);
    }
}

/// For each class, how many of its rows are expected to be correct on all the other rows.
///
/// The count by the nearest neighbour can be low by chance. That by the nearest few is steadier but
/// errs low, so the higher is taken.
fn correct_on_all(labels: &Labels, neighbors: &Neighborhoods) -> Vec<f64> {
    let mut agreeing = vec![[0.0; 2]; labels.n_classes()];
    for (row, &class) in (0..).zip(labels.classes()) {
        for (sum, k) in agreeing[class as usize].iter_mut().zip([1, FEW_NEIGHBORS]) {
            let nearest = neighbors.of(row).iter().take(k);
            *sum += nearest.filter(|&&near| labels.of(near) == class).count() as f64 / k as f64;
        }
    }
    agreeing
        .iter()
        .map(|&[first, few]| f64::max(first, few))
        .collect()
}
