//! What a job is, and how it travels.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::gathered::{Gathered, RowRef};
pub(super) use crate::select::garbled;
use crate::{Context, Error, Geometry, Result, Table};

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Work that is described on the client, and done where the blocks are.
pub(super) trait Job: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply>;
}

/// What a job finds on its worker.
pub(super) struct Inputs<'a> {
    pub geometry: Geometry,
    pub blocks: Vec<Table>,
    pub replies: &'a [&'a [u8]],
    pub context: &'a Context,
}

impl Inputs<'_> {
    /// The engine over these rows of each block, which frees the blocks.
    pub fn gather(self, row_refs: &[Vec<RowRef>]) -> Result<Gathered> {
        Gathered::new(&self.geometry, &self.blocks, row_refs, self.context)
    }

    /// The block of a job that takes one.
    pub fn block(&self) -> Result<&Table> {
        (self.blocks.first()).ok_or(Error::Malformed("request: it has no block"))
    }
}

pub(super) fn request<J: Job>(geometry: &Geometry, job: &J) -> Result<Vec<u8>> {
    postcard::to_stdvec(&(VERSION, J::NAME, geometry, job)).map_err(garbled)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(garbled)
}
