//! The only code that computes a distance.
//!
//! `Points` holds the one exact definition, in f64. Everything else here either repeats its
//! operations lane by lane (`Panel`), or gives bounds that only shortlist.

mod column;
mod panel;
mod points;
mod rank;
mod simd;

pub(crate) use panel::Panel;
pub(crate) use points::Points;
pub use rank::Rank;
pub use simd::Simd;
