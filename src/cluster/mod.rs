//! Selection on rows that are spread over a cluster, with the result that one machine would give.
//!
//! The method runs unchanged on the client, which knows a few numbers about each row. Each of its
//! neighbour queries becomes *jobs* on one or two blocks of rows, whose answers merge exactly. A
//! method that reads cells sends bounded *parts* of the rows to the workers. A [`Cluster`] only
//! stores blocks, moves them, and calls [`serve`] where they are.

mod approximate;
mod block;
mod bounds;
mod closest;
mod copies;
mod counts;
mod distributed;
mod fuzzy_rough;
mod gathered;
mod growth;
mod job;
mod join;
mod join_jobs;
mod label_errors;
mod ledger;
mod link;
mod near_duplicates;
mod nearest;
mod pairs;
mod parts;
mod prune;
mod remote;
mod representatives;
mod scheduler;
mod search;
mod source;
mod space;
mod statistics;
#[cfg(test)]
mod tests;
mod worker;

pub use distributed::Distributed;
pub use near_duplicates::find_duplicates;
pub use scheduler::{Cluster, Key};
pub use source::{Capacity, Source};
pub use worker::serve;
