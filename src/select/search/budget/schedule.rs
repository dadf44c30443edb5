//! The course of the search: start large, shrink, then repeatedly swell and squeeze.

use super::Problem;
use super::cover::{Cover, Found};
use super::rounds::Rounds;
use super::values::CERTAIN;
use crate::Result;
use crate::neighbors::Search;
use crate::rng::Rng;
use crate::select::search::part::stratified_sample;

/// Unless the size is given, a member must be worth this many correct rows.
const PRICE: f64 = 0.24;
/// The search starts from a third of the rows, but at most this many, or 4 times a given size.
const LARGEST_START: usize = 900;
/// A sample of so few could miss a whole group, so the search starts from all of them.
const FEW_ROWS: usize = 60;
/// With so few, shaking leads back to the same subset, so the search also starts afresh this often.
const RESTARTS: usize = 4;

/// What the search aims at: the most value, less `price` for each member, within the sizes.
#[derive(Clone, Copy)]
struct Goal {
    price: i64,
    fewest: usize,
    most: usize,
}

impl Goal {
    fn better(self, holder: Found, rival: Found) -> Found {
        let merit = |found: &Found| found.value - self.price * found.members.len() as i64;
        if merit(&rival) > merit(&holder) {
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

    /// Lets in rows that do not earn their place, then squeezes: the way out of a local optimum.
    /// A subset of given size is squeezed below that size only if `hard`.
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

/// The best subset found that meets the problem's quota, after so many `shakes`.
pub(super) fn search(problem: &Problem<'_>, shakes: usize, rng: &mut Rng) -> Result<Found> {
    let (labels, quota) = (problem.engine.labels(), problem.quota);
    let n = labels.n_rows();
    let price = PRICE * CERTAIN * problem.probes.per_row as f64;
    let goal = Goal {
        price: quota.total.map_or(price as i64, |_| 0),
        fewest: quota.fewest(),
        most: quota.total.unwrap_or(n),
    };
    let mut rounds = Rounds::new(problem, rng);
    let (shakes, surplus) = if rounds.is_crowded(goal.fewest) {
        (1, 2)
    } else {
        (shakes, 4)
    };
    let start = quota.total.map_or(LARGEST_START, |total| surplus * total);
    let (start, restarts) = if n <= FEW_ROWS {
        (n, RESTARTS)
    } else {
        (start.min(n / 3), 0)
    };
    let stage = problem
        .engine
        .context()
        .stage("searching", (restarts + 1) * (shakes + 1));

    let mut from = |start: usize| -> Result<Found> {
        let share = (start.max(goal.fewest) as f64 + 0.5) / n as f64;
        let mut members = stratified_sample(labels, share, |class| quota.least[class], rng);
        let mut best = loop {
            let reach = rounds.next(&members, false, rng)?;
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
                break found;
            }
            members = found.members;
        };
        stage.advance(1)?;

        for round in 0..shakes {
            let reach = rounds.next(&best.members, true, rng)?;
            let mut cover = Cover::new(problem, &reach, &best.members);
            goal.polish(&mut cover, 1)?;
            best = cover.found();
            goal.shake(&mut cover, round % 2 == 1)?;
            goal.polish(&mut cover, 2)?;
            best = goal.better(best, cover.found());
            stage.advance(1)?;
        }
        Ok(best)
    };
    let mut best = from(start)?;
    for _ in 0..restarts {
        best = goal.better(best, from(0)?);
    }
    Ok(best)
}
