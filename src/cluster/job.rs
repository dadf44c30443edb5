//! What a job is, and how it travels.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::gathered::{Gathered, RowRef};
use crate::distance::Points;
pub(super) use crate::select::{decode, encode, garbled};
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

    /// Every row of the job's one block.
    pub fn points(&self) -> Result<Points> {
        let block = self.block()?;
        Points::new(&self.geometry, &[(block, &block.all_rows())])
    }

    /// The block of a job that takes one.
    pub fn block(&self) -> Result<&Table> {
        (self.blocks.first()).ok_or(Error::Malformed("request: it has no block"))
    }
}

pub(super) fn request<J: Job>(geometry: &Geometry, job: &J) -> Result<Vec<u8>> {
    encode(&(VERSION, J::NAME, geometry, job))
}
