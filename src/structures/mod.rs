//! What several methods share.

mod absorb;
mod associates;
mod backend;
mod centroid_groups;
mod contenders;
pub(crate) mod fuzzy_rough;
mod hit_miss;
mod local_sets;
mod one_sided;
mod relative_graph;
mod running_mean;
mod sites;
pub(crate) mod subsets;

pub(crate) use absorb::absorb;
pub(crate) use associates::{Associates, NEVER, Shown, Turn, last_turn_with};
pub use backend::Backend;
pub(crate) use centroid_groups::CentroidGroups;
pub(crate) use contenders::Contenders;
pub(crate) use hit_miss::{Degree, HitMiss, membership, redirect};
pub(crate) use local_sets::LocalSets;
pub(crate) use one_sided::{linked, protected_class};
pub(crate) use relative_graph::{RelativeGraph, Scratch};
pub(crate) use sites::Sites;
