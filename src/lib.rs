//! Instance selection: from labelled rows, pick the subset worth keeping.
//!
//! Each method is a settings struct behind the [`Selector`] trait. [`Prepared`] gives control over
//! the distance, the threads and the safeguards, and shares work between methods.
//!
//! ```
//! use isel_rs::select::edition::Enn;
//! use isel_rs::{Reason, Selector};
//!
//! // The row at 1.5 is labelled unlike all that surround it.
//! let x = ndarray::array![[0.0], [1.0], [1.5], [2.0], [3.0], [9.0], [10.0], [11.0]];
//! let selection = Enn::default().select(x.view(), &[0, 0, 1, 0, 0, 1, 1, 1])?;
//! assert_eq!(selection.indices, [0, 1, 3, 4, 5, 6, 7]);
//! assert_eq!(selection.reasons[2], Reason::Noise);
//! # Ok::<(), isel_rs::Error>(())
//! ```

// Some internals serve only the cluster. Builds that include it still report unused code.
#![cfg_attr(not(feature = "cluster"), allow(dead_code, unused_imports))]

#[cfg(feature = "cluster")]
pub mod cluster;
pub mod data;
pub mod distance;
pub mod model;
pub mod neighbors;
mod numeric;
#[cfg(feature = "python")]
mod python;
mod runtime;
pub mod select;

pub use data::{RowOrder, Table, Target};
pub use distance::{DistanceOptions, FeatureWeights, Geometry, Metric, Scale};
pub use model::{PrototypeClassifier, VoteWeights, Votes, Voting, classify, infer_labels};
pub use neighbors::{
    Duplicate, Found, Graph, NeighborIndex, find_duplicates, find_leaks, kneighbors, nearest_enemy,
    pairwise_distances,
};
pub use runtime::{Context, Error, Progress, Result, Simd, Stage, limits, rng};
pub use select::{
    ClassifierParams, LabelErrors, Options, Prepared, Reason, Rules, SamplingStrategy, Selection,
    Selector,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/examples/serving-from-rust.md")]
struct ServingPage;
