//! What the methods of several families use.

mod absorb;
mod apportionment;
mod fuzzy_rough;
mod halves;
mod local_sets;
mod one_sided;
mod requery;
mod rows;
mod scan;

pub(crate) use absorb::absorb;
pub(crate) use apportionment::next_classes;
pub use fuzzy_rough::{Aggregation, TNorm};
pub(crate) use fuzzy_rough::{FuzzyOperators, TrackedRow};
pub(crate) use halves::halves;
pub(crate) use local_sets::LocalSets;
pub(crate) use one_sided::{linked, protected_class};
pub(crate) use requery::requery;
pub(crate) use rows::{batched, membership, place_in, values_at};
pub(crate) use scan::{packed_blocks, scan_within};
