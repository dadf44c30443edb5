//! What is learned from the rows: votes, the teacher, feature weights, the pilots, label errors and
//! the classifier.

mod classifier;
pub(crate) mod label_errors;
pub(crate) mod pilots;
mod propagation;
mod scale_choice;
mod soft_vote;
pub(crate) mod teacher;
mod vote;
mod weights;

pub use classifier::{PrototypeClassifier, Votes, classify};
pub use propagation::infer_labels;
pub(crate) use scale_choice::choose_scale;
pub use vote::{VoteWeights, Voting, is_correct, vote};
pub(crate) use weights::{Learnable, fit_geometry, learn_geometry};
