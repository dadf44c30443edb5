//! Checked rows in their own type, their labels, and the working order.

mod cells;
mod duplicates;
mod element;
mod extent;
mod labels;
mod matrix;
mod order;
mod saved;
mod statistics;
mod table;
mod target;
mod vectors;

pub(crate) use cells::Cells;
pub use cells::Row;
pub(crate) use duplicates::Duplicates;
pub(crate) use element::{Element, Values, with_elements};
pub(crate) use extent::{Extent, extents};
pub(crate) use labels::class_of;
pub use labels::{Class, Labels};
pub(crate) use matrix::{Layout, Matrix};
pub use order::RowOrder;
pub(crate) use order::{content_hash, content_hashes, order_by_content, working_order};
pub(crate) use saved::SavedMatrix;
pub(crate) use statistics::{Statistics, category_bits};
pub use table::Table;
pub use target::Target;
pub(crate) use vectors::check_vectors;
