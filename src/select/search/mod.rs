//! Methods that search among subsets, or among methods.

mod auto;
mod budget;
mod chain;
mod chc;
mod gga;
mod objective;
mod part;
mod random;
mod rmhc;
mod ssma;
mod subsets;

pub use auto::AutoSelector;
pub use budget::BudgetSelector;
pub(crate) use budget::RegionSearch;
pub use chain::Chain;
pub use chc::Chc;
pub use gga::Gga;
pub use objective::Objective;
pub use random::RandomSelector;
pub use rmhc::Rmhc;
pub use ssma::Ssma;

use super::Entry;
use super::Family::Search;

pub(super) const ENTRIES: &[Entry] = &[
    Entry::of::<Rmhc>("RMHC", Search),
    Entry::of::<Gga>("GGA", Search),
    Entry::of::<Chc>("CHC", Search),
    Entry::of::<Ssma>("SSMA", Search),
    Entry::of::<RandomSelector>("RandomSelector", Search).setting_class_shares(),
    Entry::of::<BudgetSelector>("BudgetSelector", Search).setting_class_shares(),
    Entry::of::<AutoSelector>("AutoSelector", Search).setting_class_shares(),
];
