//! Methods that search among subsets, or among methods.

mod random;

pub use random::RandomSelector;

use super::Entry;
use super::Family::Search;

pub(super) const ENTRIES: &[Entry] = &[Entry::of::<RandomSelector>("RandomSelector", Search)];
