//! Small subsets that stand for the whole table, for any model and any target.

mod coverage;
mod matching;

pub use coverage::CoverageSelector;
pub(crate) use coverage::{ClassRanking, RegionRanking};
pub use matching::CoresetSelector;
pub(crate) use matching::{Matching, Sizing};

use super::Entry;
use super::Family::Coreset;

pub(super) const ENTRIES: &[Entry] = &[
    Entry::of::<CoresetSelector>("CoresetSelector", Coreset).setting_class_shares(),
    Entry::of::<CoverageSelector>("CoverageSelector", Coreset).setting_class_shares(),
];
