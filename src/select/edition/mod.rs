//! Methods that remove noise, and keep the inside of classes.

mod enn;

pub use enn::Enn;

use super::Entry;
use super::Family::Edition;

pub(super) const ENTRIES: &[Entry] = &[Entry::of::<Enn>("ENN", Edition)];
