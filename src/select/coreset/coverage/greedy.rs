//! Lazy greedy facility location (Minoux, 1978) on the links within a sample.
//!
//! A gain only falls as members join, so an old one is a bound, and few need finding again. That
//! holds after rounding too, as each sum keeps its order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clients::Client;
use crate::data::Row;
use crate::distance::{PackedRows, ReducedDistance};
use crate::limits::{bytes_to_search, ensure_room, filled};
use crate::neighbors::{Engine, Search};
use crate::{Metric, Result};

const WHAT: &str = "the links between rows";
/// A link's own bytes, and those of the pair that it is made from.
const BYTES_PER_LINK: usize = 36;

/// A row that joined, and by how much the sum of distances fell.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pick {
    pub row: Row,
    pub gain: f64,
}

/// A client in a round's sample.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sampled {
    pub client: Client,
    /// Its weight, and that of the clients that were not drawn in its stead.
    pub stands_for: f64,
    /// The distance of its nearest member at the start of the round.
    pub to_member: ReducedDistance,
}

impl Sampled {
    pub fn rows(sample: &[Self]) -> Vec<Row> {
        sample.iter().map(|each| each.client.row).collect()
    }
}

/// For each candidate, the other clients that have it within their radius, ascending.
struct Links {
    starts: Vec<usize>,
    clients: Vec<u32>,
    distances: Vec<f64>,
}

impl Links {
    fn new(engine: &Engine, rows: &[Row], radii: &[ReducedDistance]) -> Result<Self> {
        let (pairs, metric) = (engine.close_pairs(rows, radii)?, engine.metric());
        let mut starts = vec![0; rows.len() + 1];
        for pair in pairs.iter().flatten() {
            let [a, b] = pair.ends.map(|end| end as usize);
            starts[a + 1] += usize::from(pair.rdist < radii[b]);
            starts[b + 1] += usize::from(pair.rdist < radii[a]);
        }
        (0..rows.len()).for_each(|at| starts[at + 1] += starts[at]);
        let mut clients = filled(WHAT, starts[rows.len()], 1, 0)?;
        let mut distances = filled(WHAT, clients.len(), 1, 0.0)?;
        let mut ends = starts.clone();
        for pair in pairs.into_iter().flatten() {
            let ([a, b], distance) = (pair.ends, pair.rdist.distance(metric));
            for (candidate, client) in [(a, b), (b, a)] {
                if pair.rdist < radii[client as usize] {
                    let end = &mut ends[candidate as usize];
                    (clients[*end], distances[*end]) = (client, distance);
                    *end += 1;
                }
            }
        }
        Ok(Self {
            starts,
            clients,
            distances,
        })
    }

    fn of(&self, candidate: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.starts[candidate]..self.starts[candidate + 1];
        let clients = self.clients[span.clone()].iter().map(|&at| at as usize);
        clients.zip(self.distances[span].iter().copied())
    }
}

/// A candidate's gain as bits, which sort as it does, its place, and when the gain was found.
type Bound = (u64, Reverse<u32>, u32);

pub(super) struct Greedy<'a> {
    metric: Metric,
    clients: Vec<Client>,
    /// What each client stands for, and its distance to the nearest member.
    costs: Vec<(f64, f64)>,
    links: Links,
    bounds: BinaryHeap<Bound>,
    n_taken: u32,
    /// The clients whose links end short of their member, so that each new one must be measured.
    exposed: PackedRows<'a>,
    /// The place and the radius of each of those.
    exposed_radii: Vec<(usize, f64)>,
    rdists: Vec<ReducedDistance>,
}

impl<'a> Greedy<'a> {
    /// The radii hold about `most_links` clients each, or fewer.
    pub fn new(
        engine: &'a Engine,
        sample: Vec<Sampled>,
        radii: &[ReducedDistance],
        most_links: usize,
    ) -> Result<Self> {
        let (n, rows, metric) = (sample.len(), Sampled::rows(&sample), engine.metric());
        let row_bytes = engine.points().n_bytes() / engine.points().len();
        ensure_room(
            WHAT,
            n * most_links.min(n) * BYTES_PER_LINK + bytes_to_search(n, n * row_bytes),
        )?;
        let exposed = (0..n).filter(|&at| radii[at] < sample[at].to_member);
        let cost = |each: &Sampled| (each.stands_for, each.to_member.distance(metric));
        let mut greedy = Self {
            metric,
            costs: sample.iter().map(cost).collect(),
            links: Links::new(engine, &rows, radii)?,
            bounds: BinaryHeap::new(),
            n_taken: 0,
            exposed: engine.pack(&exposed.clone().map(|at| rows[at]).collect::<Vec<_>>()),
            exposed_radii: exposed.map(|at| (at, radii[at].distance(metric))).collect(),
            rdists: Vec::new(),
            clients: sample.into_iter().map(|each| each.client).collect(),
        };
        let bound = |at: usize| (greedy.gain(at).to_bits(), Reverse(at as u32), 0);
        let bounds: Vec<Bound> = (0..n)
            .into_par_iter()
            .with_min_len(256)
            .map(bound)
            .collect();
        greedy.bounds = bounds.into();
        Ok(greedy)
    }

    fn gain(&self, at: usize) -> f64 {
        // The clients that it stands for are elsewhere, so it saves only its own distance.
        let (costs, own) = (&self.costs, self.clients[at].weight * self.costs[at].1);
        let add = |sum, (i, d): (usize, f64)| sum + costs[i].0 * (costs[i].1 - d).max(0.0);
        self.links.of(at).fold(own, add)
    }

    /// The first member, which is nearest to all. Every pair must be linked.
    pub fn take_medoid(&mut self) -> Pick {
        let total = |at| (self.links.of(at)).fold(0.0, |sum, (i, d)| sum + self.costs[i].0 * d);
        let medoid = (0..self.clients.len()).min_by_key(|&at| total(at).to_bits());
        let medoid = medoid.unwrap_or(0);
        self.bounds.retain(|bound| bound.1.0 as usize != medoid);
        self.take(medoid, f64::INFINITY)
    }

    /// Makes a member of the best candidate.
    pub fn take_best(&mut self) -> Option<Pick> {
        loop {
            let &(gain, Reverse(at), found_at) = self.bounds.peek()?;
            if found_at == self.n_taken {
                self.bounds.pop();
                return Some(self.take(at as usize, f64::from_bits(gain)));
            }
            let fresh = (self.gain(at as usize).to_bits(), Reverse(at), self.n_taken);
            *self.bounds.peek_mut()? = fresh;
        }
    }

    fn take(&mut self, at: usize, gain: f64) -> Pick {
        let row = self.clients[at].row;
        self.n_taken += 1;
        self.costs[at].1 = 0.0;
        for (client, distance) in self.links.of(at) {
            self.costs[client].1 = self.costs[client].1.min(distance);
        }
        self.exposed.rdists_from(row, &mut self.rdists);
        for (place, rdist) in self.rdists.iter().enumerate().rev() {
            let (client, radius) = self.exposed_radii[place];
            let cost = &mut self.costs[client].1;
            *cost = cost.min(rdist.distance(self.metric));
            if *cost <= radius {
                self.exposed.swap_remove(place);
                self.exposed_radii.swap_remove(place);
            }
        }
        Pick { row, gain }
    }
}
