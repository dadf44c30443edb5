//! A sixteen-way tree over sketched rows, and the ways to search it.

mod alone;
mod block_pair;
mod buffered_scan;
mod collect_scan;
mod descent;
mod nodes;
mod packet;
mod packet_few;
mod packet_many;
mod pairing;
mod partition;
mod pending;
mod plan;
mod ranks;
mod scan;
mod shortlist;

pub(super) use collect_scan::scan_for;
pub(super) use descent::{Descent, Descents, Visits};
pub(super) use nodes::{Coding, Tree};
pub(super) use pairing::{Driver, Pairing, Scanned};
pub(super) use partition::Splitter;
pub(super) use plan::QueryCost;
pub(super) use shortlist::{Reranker, Shortlist};
