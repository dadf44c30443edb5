//! The selection methods, and what they all share.

mod catalogue;
mod classifier_params;
pub mod condensation;
pub mod coreset;
pub mod edition;
mod entry;
pub mod hybrid;
mod label_errors;
mod needs;
mod options;
mod outcome;
mod prepared;
mod quota;
mod remote;
mod representatives;
mod safeguards;
pub mod search;
mod selection;
mod selector;
pub(crate) mod shared;
mod size;
mod store;
mod task;

pub use catalogue::{by_name, catalogue};
pub use classifier_params::ClassifierParams;
pub use entry::{Entry, Family};
pub use label_errors::LabelErrors;
pub(crate) use label_errors::label_errors;
pub use needs::{Needs, Reads};
pub use options::{Options, Rules, SamplingStrategy, from_json};
pub use outcome::{Outcome, Reason};
pub use prepared::Prepared;
pub(crate) use quota::{Quota, fixed_rows};
pub(crate) use remote::{PartJob, Remote};
#[cfg(feature = "cluster")]
pub(crate) use remote::{decode, encode, garbled};
pub(crate) use representatives::{Representatives, representatives};
pub use selection::Selection;
pub use selector::Selector;
pub use size::Size;
pub(crate) use store::Store;
pub use task::{Apply, Task};
