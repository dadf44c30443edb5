//! What the methods of several families use.

mod absorb;
mod fuzzy_rough;
mod halves;
mod local_sets;
mod one_sided;
mod requery;
mod rows;
mod scan;
mod seats;

pub(crate) use absorb::absorb;
pub use fuzzy_rough::{Aggregation, TNorm};
pub(crate) use fuzzy_rough::{Likeness, Watcher};
pub(crate) use halves::halves;
pub(crate) use local_sets::LocalSets;
pub(crate) use one_sided::{linked, protected_class};
pub(crate) use requery::requery;
pub(crate) use rows::{membership, packed, place_in, values_at};
pub(crate) use scan::{packed_blocks, scan_within};
pub(crate) use seats::seats;
