//! Methods that remove both noise and redundancy.

mod atisa;
mod icis;
mod iisdc;

pub use atisa::{Atisa1, Atisa2, Atisa3};
pub use icis::Icis;
pub use iisdc::Iisdc;

use super::Entry;
use super::Family::Hybrid;

pub(super) const ENTRIES: &[Entry] = &[
    Entry::of::<Atisa1>("ATISA1", Hybrid),
    Entry::of::<Atisa2>("ATISA2", Hybrid),
    Entry::of::<Atisa3>("ATISA3", Hybrid),
    Entry::of::<Icis>("ICIS", Hybrid),
    Entry::of::<Iisdc>("IISDC", Hybrid),
];
