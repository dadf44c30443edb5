//! The course of the search: start large, shrink, then repeatedly grow and shrink again.

use super::cover::{Cover, ScoredSubset};
use super::effort::Effort;
use super::problem::Problem;
use super::reach::Reach;
use super::recall::Shortfall;
use super::rounds::Rounds;
use crate::data::Row;
use crate::model::teacher::CERTAIN;
use crate::neighbors::Search;
use crate::rng::Rng;
use crate::select::search::part::stratified_sample;
use crate::{Result, Stage};

/// Unless the size is given, a member must be worth this many correct rows.
const PRICE: f64 = 0.24;
/// The search starts from a third of the rows, but at most this many, or 4 times a given size.
const LARGEST_START: usize = 900;
/// A sample of so few could miss a whole group, so the search starts from all of them.
const FEW_ROWS: usize = 60;
/// With so few, shaking leads back to the same subset, so the search also starts afresh this often.
const RESTARTS: usize = 4;
/// The most rounds that are spent on raising the weights of classes, and on lowering them again.
const RAISES: usize = 6;
const BISECTIONS: usize = 3;
/// Where restoring recall cost less accuracy than this, the weights are not lowered again.
const SMALL_COST: f64 = 0.003;

/// What the search aims at: the most value, less `price` for each member, within the sizes.
#[derive(Clone, Copy)]
struct Goal {
    price: i64,
    fewest: usize,
    most: usize,
}

impl Goal {
    fn merit(self, found: &ScoredSubset) -> i64 {
        found.value - self.price * found.members.len() as i64
    }

    fn better(self, holder: ScoredSubset, rival: ScoredSubset) -> ScoredSubset {
        if self.merit(&rival) > self.merit(&holder) {
            rival
        } else {
            holder
        }
    }

    fn polish(self, cover: &mut Cover<'_>, sweeps: usize) -> Result<()> {
        cover.shed(i64::MAX, self.most);
        for _ in 0..sweeps {
            if cover.sweep(self.price, self.fewest, self.most)? == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Lets in rows that do not earn their place, then shrinks: the way out of a local optimum.
    /// A subset of given size is shrunk below that size only if `hard`.
    fn shake(self, cover: &mut Cover<'_>, hard: bool) -> Result<()> {
        let size = cover.size();
        if self.fewest < self.most {
            cover.sweep(self.price / 10, size, 2 * size + 2)?;
            cover.sweep(self.price * 5, self.fewest, self.most)?;
            return Ok(());
        }
        let price = cover.median_loss() / 2;
        cover.sweep(price / 10, size, 2 * size + 2)?;
        let low = if hard {
            size - size / 3
        } else {
            size.midpoint(cover.size())
        };
        cover.shed(i64::MAX, low);
        cover.sweep(0, low, low)?;
        for price in [price, i64::MIN] {
            if cover.size() < size {
                cover.sweep(price, cover.size(), size)?;
            }
        }
        Ok(())
    }
}

/// One search: its aim, and whose turn it is to be offered a place.
pub(super) struct Schedule {
    goal: Goal,
    rounds: Rounds,
}

impl Schedule {
    pub fn new(problem: &Problem<'_>, rng: &mut Rng) -> Self {
        let price = PRICE * CERTAIN * problem.probes.per_row as f64;
        let goal = Goal {
            price: problem.quota.total.map_or(price as i64, |_| 0),
            fewest: match problem.quota.total {
                None if !problem.fixed.is_empty() => problem.quota.least.iter().sum(),
                _ => problem.quota.fewest(),
            },
            most: problem.quota.total.unwrap_or(problem.candidates.len()),
        };
        let rounds = Rounds::new(problem, rng);
        Self { goal, rounds }
    }

    /// The best subset found that meets the problem's quota, after so many `shakes`.
    pub fn search(
        &mut self,
        problem: &Problem<'_>,
        shakes: usize,
        rng: &mut Rng,
    ) -> Result<ScoredSubset> {
        let n = problem.engine.labels().n_rows();
        let start = (problem.quota.total).map_or(LARGEST_START, |total| 4 * total);
        let (start, restarts) = if n <= FEW_ROWS {
            (n, RESTARTS)
        } else {
            (start.min(n / 3), 0)
        };
        let halvings = (start / self.goal.fewest.max(1)).max(2).ilog2() as usize;
        let rounds = Effort::new(problem, self.goal.fewest, true).rounds(shakes);
        let steps = (restarts + 1) * (halvings + rounds) * Rounds::steps(problem);
        let stage = problem.engine.context().stage("searching", steps);
        let mut search_from = |start: usize| -> Result<ScoredSubset> {
            let found = self.shrink(problem, start, rng, &stage)?;
            self.refine(problem, found, shakes, rng, &stage)
        };
        let first = search_from(start)?;
        let others: Vec<ScoredSubset> = (0..restarts)
            .map(|_| search_from(0))
            .collect::<Result<_>>()?;
        stage.advance(steps)?;
        Ok((others.into_iter()).fold(first, |best, rival| self.goal.better(best, rival)))
    }

    /// Raises the weights of the classes that `found` serves worse than all rows do, until none is
    /// left. If that cost much accuracy, it bisects the last raise. The problem is left with the
    /// weights of the subset returned.
    pub fn restore_recall(
        &mut self,
        problem: &mut Problem<'_>,
        found: ScoredSubset,
        rng: &mut Rng,
    ) -> Result<ScoredSubset> {
        let (engine, mut weights) = (problem.engine, problem.weights.clone());
        let steps = Rounds::steps(problem);
        let stage = (engine.context()).stage("restoring recall", (RAISES + BISECTIONS) * steps);
        let uses = Effort::new(problem, found.members.len(), true).uses();
        let mut shortfall = Shortfall::of(problem, &found.members)?;
        let good_enough = shortfall.accuracy - SMALL_COST;
        let (mut members, mut too_low) = (found.members.clone(), weights.clone());
        let mut best = (shortfall.total, -shortfall.accuracy, found);
        let (mut raises, mut bisections, mut kept) = (0, 0, None);
        loop {
            if shortfall.total > 0.0 {
                too_low.clone_from(&weights);
            }
            if best.0 > 0.0 && raises < RAISES {
                (weights.iter_mut().zip(&shortfall.raises)).for_each(|(w, raise)| *w *= raise);
                raises += 1;
            } else if best.0 == 0.0 && -best.1 < good_enough && bisections < BISECTIONS {
                let ends = too_low.iter().zip(&problem.weights);
                weights = ends.map(|(low, high)| (low * high).sqrt()).collect();
                bisections += 1;
            } else {
                problem.values.weigh(&problem.weights);
                return Ok(best.2);
            }
            problem.values.weigh(&weights);
            let is_short = |row| shortfall.raises[engine.labels().of(row) as usize] > 1.0;
            let round = raises + bisections;
            let reach = if let Some(reach) = kept.take().filter(|_| (round - 1) % uses > 0) {
                stage.advance(steps)?;
                reach
            } else {
                self.rounds.favour(2 * members.len(), is_short);
                self.rounds.next(problem, &members, true, rng, &stage)?
            };
            let (found, _) = self.improve(problem, &reach, &members, round + 1)?;
            kept = Some(reach);
            shortfall = Shortfall::of(problem, &found.members)?;
            members.clone_from(&found.members);
            if (shortfall.total, -shortfall.accuracy) < (best.0, best.1) {
                best = (shortfall.total, -shortfall.accuracy, found);
                problem.weights.clone_from(&weights);
            }
        }
    }

    /// Halves a random sample of about `start` rows until it meets the goal.
    fn shrink(
        &mut self,
        problem: &Problem<'_>,
        start: usize,
        rng: &mut Rng,
        stage: &Stage<'_>,
    ) -> Result<ScoredSubset> {
        let (goal, candidates) = (self.goal, &problem.candidates);
        let share = (start.max(goal.fewest) as f64 + 0.5) / candidates.len() as f64;
        let least = |class: usize| problem.quota.least[class];
        let mut members = stratified_sample(problem.engine.labels(), candidates, share, least, rng);
        loop {
            let reach = self.rounds.next(problem, &members, false, rng, stage)?;
            let mut cover = Cover::new(problem, &reach, &members);
            // Within one reach, losing more than half of the members would strand too many probes.
            let fewest = (members.len() / 2).max(goal.fewest);
            let most = goal.most.max(fewest);
            Goal {
                fewest,
                most,
                ..goal
            }
            .polish(&mut cover, 1)?;
            let found = cover.found();
            if found.members.len() > fewest || fewest == goal.fewest {
                return Ok(found);
            }
            members = found.members;
        }
    }

    /// Rounds with fresh candidates: `shakes` cheap ones, or costly ones while they gain enough.
    fn refine(
        &mut self,
        problem: &Problem<'_>,
        mut found: ScoredSubset,
        shakes: usize,
        rng: &mut Rng,
        stage: &Stage<'_>,
    ) -> Result<ScoredSubset> {
        let (best, mut gain) = (problem.values.best(), i64::MAX);
        for round in 0.. {
            let effort = Effort::new(problem, found.members.len(), true);
            // No round can gain more than this, even by shedding all the members that it may.
            let spare = found.members.len().saturating_sub(self.goal.fewest);
            let left = best - found.value + self.goal.price * spare as i64;
            if round >= effort.rounds(shakes) || gain.min(left) < effort.worthwhile(best) {
                break;
            }
            let reach = (self.rounds).next(problem, &found.members, true, rng, stage)?;
            (found, gain) = self.improve(problem, &reach, &found.members, round)?;
        }
        Ok(found)
    }

    /// Polishes, shakes, and returns the better subset with what it gained.
    fn improve(
        &self,
        problem: &Problem<'_>,
        reach: &Reach,
        members: &[Row],
        round: usize,
    ) -> Result<(ScoredSubset, i64)> {
        let mut cover = Cover::new(problem, reach, members);
        let before = self.goal.merit(&cover.found());
        self.goal.polish(&mut cover, 1)?;
        let polished = cover.found();
        self.goal.shake(&mut cover, round % 2 == 1)?;
        self.goal.polish(&mut cover, 2)?;
        let found = self.goal.better(polished, cover.found());
        let gain = self.goal.merit(&found) - before;
        Ok((found, gain))
    }
}
