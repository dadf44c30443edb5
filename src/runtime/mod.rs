//! Errors, limits, the generator, and where a call runs.

mod context;
mod error;
pub mod limits;
mod memory;
mod pages;
pub mod rng;
mod simd;
mod tasks;

pub use context::{Context, Progress, Stage};
pub use error::{Error, Result};
pub(crate) use error::{at_least, between, same_length};
pub(crate) use pages::Pages;
pub use simd::Simd;
pub(crate) use tasks::{cached, for_each, for_each_task, locked, n_threads};
