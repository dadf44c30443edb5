//! Feature weights learned from the training rows.
//!
//! Each column's `information` about the class says what it is worth alone, and neighbourhood
//! `components` what it is worth beside the others. A column that neither finds useful gets 0.
//! Leave-one-out votes in the caller's own metric then choose between a mixture of the two and
//! equal weights. The coordinates of a vector are measured one by one, and weighed as one column.

mod components;
mod information;
mod learner;

pub(crate) use learner::{Learnable, fit_geometry, learn_geometry};
