//! What several methods share.

mod absorb;
mod local_sets;

pub(crate) use absorb::absorb;
pub(crate) use local_sets::LocalSets;
