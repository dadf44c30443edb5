//! Ranks each class by itself: small ones side by side, and large ones in turn.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clients::Clients;
use super::greedy::Pick;
use super::rounds::rank;
use crate::data::Row;
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;
use crate::select::shared::{batched, place_in};
use crate::select::{PartJob, Remote, Store, Task};
use crate::{Result, Stage};

/// Classes of at most so many rows are ranked side by side. Larger ones take too much memory.
const SMALL_CLASS: usize = 512;

/// So many further rows of each class, best first.
pub(super) fn rank_classes(task: &Task<'_>, counts: &[usize]) -> Result<Vec<Vec<Pick>>> {
    let (store, weights) = (task.store()?, task.relative_weights());
    let stage = task
        .context()
        .stage(ClassRanking::NAME, counts.iter().sum());
    let (duplicates, classes) = (store.duplicates()?, task.labels().by_class(task.rows()));
    let clients =
        |class: usize| Clients::new(task, &classes[class], &duplicates, weights.as_deref());
    let rank_class =
        |class: usize| ranked(store, clients(class), counts[class], task.rng(), &stage);
    let most = match store {
        Store::Local(_) => SMALL_CLASS,
        Store::Remote(remote) => remote.part_rows(),
    };
    let wanted = (0..classes.len()).filter(|&class| counts[class] > 0);
    let (small, large): (Vec<usize>, Vec<usize>) =
        wanted.partition(|&class| classes[class].len() <= most);
    let mut found = match store {
        Store::Local(_) => small
            .par_iter()
            .map(|&class| rank_class(class))
            .collect::<Result<_>>()?,
        Store::Remote(remote) => {
            let requests = small
                .iter()
                .map(|&class| (&classes[class][..], clients(class), counts[class]));
            let found = rank_on_workers(remote, requests, &task.rng())?;
            stage.advance(found.iter().map(Vec::len).sum())?;
            found
        }
    };
    for &class in &large {
        found.push(rank_class(class)?);
    }
    let mut picks = vec![Vec::new(); classes.len()];
    (small.iter().chain(&large).zip(found)).for_each(|(&class, own)| picks[class] = own);
    Ok(picks)
}

fn ranked(
    store: Store<'_>,
    mut clients: Clients,
    count: usize,
    mut rng: Rng,
    stage: &Stage<'_>,
) -> Result<Vec<Pick>> {
    let spare = std::mem::take(&mut clients.spare);
    let mut picks = rank(store, clients, count, &mut rng, stage)?;
    let lacking = count - picks.len();
    picks.extend(spare[..lacking].iter().map(|&row| Pick { row, gain: 0.0 }));
    stage.advance(lacking).map(|()| picks)
}

/// Ranks some whole classes.
#[derive(Serialize, Deserialize)]
pub(crate) struct ClassRanking {
    classes: Vec<(Clients, usize)>,
    rng: Rng,
}

impl PartJob for ClassRanking {
    const NAME: &'static str = "covering";
    type Reply = Vec<Vec<Pick>>;

    fn run(self, part: &Engine) -> Result<Self::Reply> {
        let (store, stage) = (Store::Local(part), part.context().stage(Self::NAME, 0));
        let rank_class = |(clients, count)| ranked(store, clients, count, self.rng.clone(), &stage);
        self.classes.into_iter().map(rank_class).collect()
    }
}

/// Each request is a class's rows, its clients and how many of them to rank.
fn rank_on_workers<'a>(
    remote: &dyn Remote,
    requests: impl Iterator<Item = (&'a [Row], Clients, usize)>,
    rng: &Rng,
) -> Result<Vec<Vec<Pick>>> {
    let job = |requests: Vec<(&[Row], Clients, usize)>| {
        let mut rows: Vec<Row> = requests
            .iter()
            .flat_map(|request| request.0)
            .copied()
            .collect();
        rows.sort_unstable();
        let renumbered = |(_, mut clients, count): (_, Clients, usize)| {
            let waiting = clients.waiting.iter_mut().map(|client| &mut client.row);
            (waiting
                .chain(&mut clients.members)
                .chain(&mut clients.spare))
            .for_each(|row| *row = place_in(&rows, *row));
            (clients, count)
        };
        let (classes, rng) = (requests.into_iter().map(renumbered).collect(), rng.clone());
        (rows, ClassRanking { classes, rng })
    };
    let jobs: Vec<_> = batched(requests, |request| request.0.len(), remote.part_rows())
        .into_iter()
        .map(job)
        .collect();
    let mut found = remote.run_parts(&jobs)?;
    for ((rows, _), classes) in jobs.iter().zip(&mut found) {
        (classes.iter_mut().flatten()).for_each(|pick| pick.row = rows[pick.row as usize]);
    }
    Ok(found.into_iter().flatten().collect())
}
