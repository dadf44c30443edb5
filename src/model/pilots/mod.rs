//! Quick models of a table, whose residuals show what a subset has to preserve.
//!
//! They work in f32, with one order for every sum, so they give the same bits everywhere.

mod columns;
mod design;
mod forest;
mod kernel;
mod lbfgs;
mod linear;
mod matrix;
mod response;

pub(crate) use design::{Design, Encoder};
pub(crate) use forest::{Forest, ForestParams, Tree};
pub(crate) use kernel::Landmarks;
pub(crate) use linear::{LinearModel, Penalty, whitening};
pub(crate) use matrix::{RowMatrix, add_scaled, dot};
pub(crate) use response::{BANDS, MOST_OUTPUTS, Response};
