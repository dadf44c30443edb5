//! The course of the search: start large, shrink, then repeatedly swell and shrink again.

use super::cover::{Cover, Found};
use super::reach::{Horizon, Reach};
use super::values::CERTAIN;
use super::{Problem, tune};
use crate::Result;
use crate::data::Row;
use crate::neighbors::{Neighbors, Search};
use crate::rng::Rng;
use crate::select::search::part::stratified_sample;

/// Beyond this many pairs of a row and a member, a round asks the engine instead of scanning.
const MAX_SCANNED_PAIRS: usize = 400_000_000;

/// Chooses each round's candidates, so that in time every row has its turn.
struct Rounds<'a> {
    problem: &'a Problem<'a>,
    /// The rows, those that have waited longest first.
    queue: Vec<Row>,
    neighbors: &'a Neighbors,
    rng: Rng,
}

impl Rounds<'_> {
    fn is_crowded(&self, n_members: usize) -> bool {
        self.problem.probes.per_row == 1 && self.queue.len() * n_members > MAX_SCANNED_PAIRS
    }

    fn next(&mut self, members: &[Row], effort: f64) -> Result<Reach> {
        let Problem { engine, probes, .. } = self.problem;
        let mut taken = vec![false; self.queue.len()];
        members.iter().for_each(|&row| taken[row as usize] = true);
        let reach = if self.is_crowded(members.len()) {
            let others = self.queue.iter().filter(|&&row| !taken[row as usize]);
            let candidates = others
                .take(3 * members.len())
                .chain(members)
                .copied()
                .collect();
            Reach::of_nearest(engine, probes, candidates, 24)?
        } else {
            let depth = tune("DEPTH", 6.0) as usize;
            let horizon = Horizon::new(engine, probes, members, depth)?;
            // So many for each member, which bounds the links and favours intricate regions.
            let links = (effort * tune("LINKS", 1e6)) as usize;
            let each = (links / (probes.len() * depth.min(members.len())))
                .max((effort * tune("EACH", 6.0)) as usize);
            let mut room = vec![each; self.queue.len()];
            let mut others = Vec::new();
            let local = (each as f64 * tune("LOCAL", 0.0)) as usize;
            let labels = engine.labels();
            for &member in members {
                let mut near: Vec<Row> = self
                    .neighbors
                    .of(member as usize)
                    .iter()
                    .map(|n| n.row)
                    .filter(|&r| !taken[r as usize] && labels.of(r) == labels.of(member))
                    .collect();
                for &row in self.rng.sample(&mut near, local).iter() {
                    taken[row as usize] = true;
                    room[member as usize] -= 1;
                    others.push(row);
                }
            }
            for &row in &self.queue {
                let room = &mut room[horizon.owner(row as usize * probes.per_row) as usize];
                if !taken[row as usize] && *room > 0 {
                    *room -= 1;
                    others.push(row);
                }
            }
            self.rng.shuffle(&mut others);
            let max_links = 4 * each * depth * probes.len();
            Reach::within_horizon(engine, probes, &horizon, members, &others, max_links)?
        };
        reach
            .candidates
            .iter()
            .for_each(|&row| taken[row as usize] = true);
        self.queue.sort_by_key(|&row| taken[row as usize]);
        Ok(reach)
    }
}

/// What the search aims at: the most value, less `price` for each member, within the sizes.
#[derive(Clone, Copy)]
struct Goal {
    price: i64,
    fewest: usize,
    most: usize,
}

impl Goal {
    fn merit(self, found: &Found) -> i64 {
        found.value - self.price * found.members.len() as i64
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
    fn shake(self, cover: &mut Cover<'_>) -> Result<()> {
        let size = cover.size();
        let price = if self.fewest == self.most {
            cover.median_loss() / 2
        } else {
            self.price
        };
        cover.sweep((price as f64 * tune("LOW", 0.1)) as i64, size, 2 * size + 2)?;
        if self.fewest == self.most {
            let halfway = size.midpoint(cover.size());
            cover.shed(i64::MAX, halfway);
            cover.sweep(0, halfway, halfway)?;
        } else {
            cover.sweep(
                (price as f64 * tune("HIGH", 2.0)) as i64,
                self.fewest,
                self.most,
            )?;
        }
        Ok(())
    }
}

/// The best subset found that meets the problem's quota.
pub(super) fn search(problem: &Problem<'_>, neighbors: &Neighbors, rng: &mut Rng) -> Result<Found> {
    let t = std::time::Instant::now();
    let (labels, quota) = (problem.engine.labels(), problem.quota);
    let n = labels.n_rows();
    let price = tune("PRICE", 0.3) * CERTAIN * problem.probes.per_row as f64;
    let goal = Goal {
        price: if quota.total.is_some() {
            0
        } else {
            price as i64
        },
        fewest: quota.fewest(),
        most: quota.total.unwrap_or(n),
    };
    let mut queue: Vec<Row> = (0..n as Row).collect();
    rng.shuffle(&mut queue);
    let hub = tune("HUB", 0.0);
    if hub > 0.0 {
        let mut votes = vec![0i32; n];
        for (row, near) in (0..).zip(neighbors.iter()) {
            for x in near {
                votes[x.row as usize] += if labels.of(row) == labels.of(x.row) {
                    1
                } else {
                    -(hub as i32 - 1)
                };
            }
        }
        queue.sort_by_key(|&r| -votes[r as usize]);
    }
    let mut rounds = Rounds {
        problem,
        queue,
        neighbors,
        rng: Rng::new(rng.next_u64()),
    };
    let crowded = rounds.is_crowded(goal.fewest);
    let shakes = if crowded {
        1
    } else {
        tune("SHAKES", 3.0) as usize
    };
    let stage = problem.engine.context().stage("searching", shakes + 1);

    let start = quota
        .total
        .map_or((n / 3).min(tune("START", 900.0) as usize), |total| {
            (n / 3).min(tune("FSTART", 4.0) as usize * total).max(total)
        });
    let start = if crowded {
        start.min(2 * goal.fewest)
    } else {
        start
    };
    let share = (start.max(goal.fewest) as f64 + 0.5) / n as f64;
    let mut members = stratified_sample(labels, share, |class| quota.least[class], rng);
    let mut n_rounds = 0;
    let mut best = loop {
        n_rounds += 1;
        let reach = rounds.next(&members, tune("EARLY", 0.5))?;
        let mut cover = Cover::new(problem, &reach, &members);
        let fewest = (members.len() / tune("SHRINK", 2.0) as usize).max(goal.fewest);
        let step = Goal {
            fewest,
            most: goal.most.max(fewest),
            ..goal
        };
        if tune("PRE", 0.0) > 0.0 {
            cover.sweep(goal.price / 4, members.len(), members.len())?;
        }
        step.polish(&mut cover, 1)?;
        let found = cover.found();
        if found.members.len() > fewest || fewest == goal.fewest {
            break found;
        }
        members = found.members;
    };
    stage.advance(1)?;
    let t1 = t.elapsed();
    let mut tb = std::time::Duration::ZERO;

    for _ in 0..shakes {
        let t = std::time::Instant::now();
        let reach = rounds.next(&best.members, 1.0)?;
        tb += t.elapsed();
        let mut cover = Cover::new(problem, &reach, &best.members);
        goal.polish(&mut cover, 1)?;
        best = cover.found();
        goal.shake(&mut cover)?;
        goal.polish(&mut cover, tune("POLISH", 2.0) as usize)?;
        let shaken = cover.found();
        if tune("V", 0.0) > 1.0 {
            eprintln!(
                "  cands {} before {} {} after {} {}",
                reach.candidates.len(),
                best.members.len(),
                problem.values.share_of_best(goal.merit(&best)),
                shaken.members.len(),
                problem.values.share_of_best(goal.merit(&shaken))
            );
        }
        if goal.merit(&shaken) > goal.merit(&best) {
            best = shaken;
        }
        stage.advance(1)?;
    }
    if tune("V", 0.0) > 0.0 {
        eprintln!(
            "descent {n_rounds} {t1:?} shakes {:?} of which build {tb:?}",
            t.elapsed() - t1
        );
    }
    Ok(best)
}
