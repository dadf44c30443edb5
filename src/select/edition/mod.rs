//! Methods that remove noise, and keep the inside of classes.

mod enn;
mod fris;
mod frps;

pub use crate::structures::fuzzy_rough::{Aggregation, TNorm};
pub use enn::Enn;
pub use fris::{Fris, Granularity};
pub use frps::Frps;

use super::Entry;
use super::Family::Edition;

pub(super) const ENTRIES: &[Entry] = &[
    Entry::of::<Fris>("FRIS", Edition),
    Entry::of::<Frps>("FRPS", Edition),
    Entry::of::<Enn>("ENN", Edition),
];
