//! Methods that remove both noise and redundancy.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
