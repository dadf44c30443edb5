//! Ranks one class in rounds, each on a sample that suits the number of members so far.
//!
//! With t members, a client can gain only from the 1/t of the rows that are nearer to it than they
//! are. So a sample may grow with √t and have no more links. Nothing here depends on the size that
//! was asked for, which keeps the ranking nested.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::clients::{Client, Clients};
use super::greedy::{Pick, Sampled};
use super::regions::{REGION_ROWS, best, kth_nearest, regions};
use crate::Result;
use crate::data::Row;
use crate::rng::Rng;
use crate::runtime::Stage;
use crate::select::Store;

/// The links that a round aims at.
const LINKS: usize = 1 << 20;
/// A round multiplies the members by this.
const GROWTH: usize = 4;
/// A round starts with at least so many clients for each member, and allows each so many links.
const CLIENTS_PER_MEMBER: usize = 32;

/// The best `count` of the waiting clients, or all of them.
pub(super) fn rank(
    store: Store<'_>,
    clients: Clients,
    count: usize,
    rng: &mut Rng,
    stage: &Stage<'_>,
) -> Result<Vec<Pick>> {
    let (mut members, count) = (clients.members, count.min(clients.waiting.len()));
    let (mut queue, mut picks) = (by_priority(&clients.waiting, rng), Vec::new());
    drop(clients.waiting);
    while picks.len() < count {
        let n_members = members.len().max(1);
        let wanted = (LINKS.saturating_mul(n_members).isqrt())
            .max(CLIENTS_PER_MEMBER.saturating_mul(n_members));
        let is_whole = queue.len() <= wanted.saturating_mul(2);
        let sample = sample(
            store,
            &queue,
            if is_whole { queue.len() } else { wanted },
            &members,
        )?;
        let is_last = is_whole && sample.len() <= REGION_ROWS;
        let goal = if is_last {
            count
        } else {
            count.min(picks.len() + GROWTH * n_members - members.len())
        };

        let most_links = (4 * LINKS / sample.len()).max(CLIENTS_PER_MEMBER);
        let regions = regions(store, sample, most_links, members.is_empty(), rng)?;
        let start = picks.len();
        picks.extend(best(store, regions, goal - start, stage)?);

        let mut joined: Vec<Row> = picks[start..].iter().map(|pick| pick.row).collect();
        joined.sort_unstable();
        queue.retain(|(_, client)| joined.binary_search(&client.row).is_err());
        members.extend(joined);
    }
    Ok(picks)
}

/// The clients by falling weight over a uniform draw. Any first few are a priority sample
/// (Duffield, Lund and Thorup, 2007).
fn by_priority(clients: &[Client], rng: &mut Rng) -> Vec<(f64, Client)> {
    let draw = |&client: &Client| (client.weight / (1.0 - rng.uniform()), client);
    let mut queue: Vec<_> = clients.iter().map(draw).collect();
    queue.par_sort_unstable_by_key(|(priority, client)| (Reverse(priority.to_bits()), client.row));
    queue
}

/// The first `size` of the queue, ascending.
fn sample(
    store: Store<'_>,
    queue: &[(f64, Client)],
    size: usize,
    members: &[Row],
) -> Result<Vec<Sampled>> {
    let threshold = queue.get(size).map_or(0.0, |next| next.0);
    let mut clients: Vec<Client> = queue[..size].iter().map(|entry| entry.1).collect();
    clients.sort_unstable_by_key(|client| client.row);
    let rows: Vec<Row> = clients.iter().map(|client| client.row).collect();
    let nearest = match store {
        Store::Local(engine) => kth_nearest(engine, &rows, members, 1)?,
        Store::Remote(remote) => remote.least_rdists(&rows, members)?,
    };
    let sampled = |(at, client): (usize, Client)| Sampled {
        client,
        stands_for: client.weight.max(threshold),
        to_member: nearest[at],
    };
    Ok(clients.into_iter().enumerate().map(sampled).collect())
}
