//! SIMD estimates of distances, and the margins within which they are proven to lie.

mod axes;
mod centroids;
mod coded_rows;
mod codes;
mod estimate;
mod frame;
mod islands;
mod lanes;
mod leaves;
mod margin;
mod packed_queries;
mod products;
mod projection;
mod quantizer;
mod sketch;
mod tiles;

pub(crate) use axes::MISSING;
pub(crate) use centroids::{Centroids, Squares};
pub(crate) use coded_rows::CodedRows;
pub(crate) use codes::{CodedQueries, Codes};
pub(crate) use estimate::{Estimator, Form, Span};
pub(crate) use frame::Frame;
pub(crate) use lanes::{
    Doubles, Kernel, LANES, Lanes, Line, Mask, Prefetch, Words, first_lanes, lanes_of,
};
pub(crate) use leaves::{Leaf, Leaves};
pub(crate) use margin::Margin;
pub(crate) use packed_queries::{PackedQueries, Square};
pub(crate) use quantizer::Quantizer;
pub(crate) use sketch::{Sketch, prefetch_rows};
pub(crate) use tiles::{HEIGHT, Norms, QueryBlock, Reducer, Tiles, WIDTH};
