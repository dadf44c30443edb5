//! The only code that computes a distance.
//!
//! `definition` is the one exact distance, in f64, and `PackedRows` repeats its operations lane by lane.
//! The rest only shortlists: `kernels` estimates distances in f32 within a proven margin, and
//! `Postings` bounds those of sparse rows.

mod column;
mod constants;
mod definition;
mod fitting;
mod gather;
mod geometry;
mod interleaved;
pub(crate) mod kernels;
mod options;
mod packed_rows;
mod points;
mod postings;
mod precomputed;
mod reduced;

pub(crate) use constants::Constants;
pub(crate) use fitting::norm;
pub use geometry::Geometry;
pub(crate) use options::LEAST_ROUTED_WIDTH;
pub use options::{DistanceOptions, FeatureWeights, Metric, Scale};
pub(crate) use packed_rows::PackedRows;
pub(crate) use points::Points;
pub(crate) use postings::Postings;
pub use reduced::ReducedDistance;
