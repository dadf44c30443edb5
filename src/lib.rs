//! Instance selection: from labelled rows, pick the subset worth keeping.
//!
//! Each method is a settings struct behind the [`Selector`] trait. [`Prepared`] gives control over
//! the distance, the threads and the safeguards, and shares work between methods.

mod classifier;
pub mod data;
pub mod distance;
mod error;
mod exec;
pub mod limits;
pub mod neighbors;
#[cfg(feature = "python")]
mod python;
mod query;
pub mod remote;
pub mod rng;
pub mod select;
mod structures;

pub use classifier::{Votes, classify};
pub use data::{DistanceOptions, FeatureWeights, Geometry, Metric, RowOrder, Scale, Table};
pub use distance::Simd;
pub use error::{Error, Result};
pub use exec::{Context, Progress, Stage};
pub use query::{Found, kneighbors, nearest_enemy, pairwise_distances};
pub use select::{Options, Prepared, Reason, Rules, SamplingStrategy, Selection, Selector};
