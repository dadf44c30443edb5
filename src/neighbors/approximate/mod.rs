//! Approximate search, by an inverted file.
//!
//! The `router` cuts space into *cells* around k-means centroids. A row lives in the cell of its nearest
//! centroid, its *home*, and *probes* every cell whose centroid is not much farther. A query meets the
//! rows that live in the cells that it probes. Where the rows search each other, it also meets those
//! that probe its home, which costs nothing more and takes a third of the probes.
//!
//! The `scan` finds exactly the nearest of the rows that a query meets, with the margins of exact
//! search. So only the cells decide the result, and a `trial` can tell from the true neighbours of a
//! sample how far the probes must reach.

mod cell;
mod driver;
mod groups;
mod index;
mod inverted_file;
mod kmeans;
mod local;
mod meeting;
mod probing;
mod returns;
mod router;
mod sample;
mod scan;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use driver::{ApproximateSearch, QUERIES_IN_BATCH, consider, grow_in_parts, nearest};
pub(crate) use groups::Groups;
pub(super) use index::ApproximateIndex;
pub(crate) use local::FEW_QUERIES;
pub(super) use local::Local;
pub(crate) use probing::{Probing, Roles};
pub(crate) use trial::{ALWAYS_EXACT_UP_TO, TREE_BELOW, Trial};
