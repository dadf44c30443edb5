//! What several methods share.

mod absorb;
pub(crate) mod fuzzy_rough;
mod local_sets;

pub(crate) use absorb::absorb;
pub(crate) use local_sets::LocalSets;
