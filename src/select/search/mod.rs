//! Methods that search among subsets, or among methods.

mod budget;
mod chain;
mod part;
mod random;

pub use budget::{BudgetSelector, Objective};
pub use chain::Chain;
pub use random::RandomSelector;

use super::Entry;
use super::Family::Search;

pub(super) const ENTRIES: &[Entry] = &[
    Entry::of::<RandomSelector>("RandomSelector", Search),
    Entry::of::<BudgetSelector>("BudgetSelector", Search),
    Entry::of::<Chain>("Chain", Search),
];
