//! The search of one region, which needs nothing of the others.

use serde::{Deserialize, Serialize};

use super::problem::Problem;
use super::schedule::Schedule;
use super::weights::Weights;
use crate::Result;
use crate::data::Row;
use crate::limits::{bytes_to_search, ensure_room};
use crate::model::teacher::LabelSupport;
use crate::neighbors::Engine;
use crate::rng::Rng;
use crate::select::search::Objective;
use crate::select::{PartJob, Quota};

/// Its rows and classes are numbered within the region.
#[derive(Serialize, Deserialize)]
pub(crate) struct RegionSearch {
    pub(super) objective: Objective,
    pub(super) quota: Quota,
    pub(super) candidates: Vec<Row>,
    pub(super) fixed: Vec<Row>,
    pub(super) weights: Weights,
    pub(super) shakes: usize,
    pub(super) rng: Rng,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RegionResult {
    pub members: Vec<Row>,
    pub supports: Vec<LabelSupport>,
    /// The members' value, as a share of the best that any rule could get.
    pub agreement: f64,
}

impl PartJob for RegionSearch {
    const NAME: &'static str = "searching regions";
    type Reply = RegionResult;

    fn run(self, part: &Engine) -> Result<RegionResult> {
        ensure_room("the search for a subset", working_memory(part))?;
        let (mut rng, is_weighted) = (self.rng, self.weights.by_row.is_some());
        let mut problem = Problem::new(part, self.quota, self.candidates, self.weights, &mut rng)?;
        problem.fixed = self.fixed;
        if self.objective == Objective::Balanced {
            problem.weigh_by_masses();
        }
        let mut schedule = Schedule::new(&problem, &mut rng);
        let mut best = schedule.search(&problem, self.shakes, &mut rng)?;
        // Weights say what each class is worth, and restoring recall would undo that.
        if self.objective == Objective::Auto && !is_weighted {
            best = schedule.restore_recall(&mut problem, best, &mut rng)?;
        }
        Ok(RegionResult {
            agreement: best.value as f64 / problem.values.best().max(1) as f64,
            members: best.members,
            supports: problem.supports,
        })
    }
}

/// About the most bytes that the search takes. The links dominate, and they are capped.
fn working_memory(engine: &Engine) -> usize {
    let n_rows = engine.points().len();
    (60_000 * n_rows).min(60_000_000) + bytes_to_search(n_rows, engine.points().n_bytes())
}
