//! A smooth estimate of the class probabilities, at probes scattered around the rows.

// Loops over lanes are indexed, because zipped iterators are not reliably vectorised.
#![allow(clippy::needless_range_loop)]

mod held_out;
mod kernel;
mod mixture;
mod neighborhoods;
mod packed_neighbor;
mod probes;
mod values;

pub(crate) use held_out::held_out_estimates;
pub(crate) use mixture::{LabelSupport, Teacher};
pub(crate) use neighborhoods::{NEIGHBORS, Neighborhoods, nearest_as};
pub(crate) use packed_neighbor::PackedNeighbor;
#[cfg(test)]
pub(crate) use probes::Probe;
pub(crate) use probes::{BLOCK, DistanceBlock, Probes};
pub(crate) use values::{CERTAIN, Values};
