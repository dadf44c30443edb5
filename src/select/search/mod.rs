//! Methods that search among subsets, or among methods.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
