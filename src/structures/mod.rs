//! What several methods share.

mod local_sets;

pub(crate) use local_sets::LocalSets;
