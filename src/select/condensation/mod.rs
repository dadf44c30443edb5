//! Methods that remove redundancy, and keep the borders between classes.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
