//! Bounded parts of the rows, on which a worker runs the code of one process.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::block::Block;
use super::job::{Inputs, Job, decode, encode};
use super::remote::RemoteRows;
use crate::data::{Class, Extent, Labels, Row};
use crate::distance::Points;
use crate::neighbors::Engine;
use crate::select::coreset::{ClassRanking, Matching, RegionRanking, Sizing};
use crate::select::search::RegionSearch;
use crate::select::shared::values_at;
use crate::select::{PartJob, Representatives};
use crate::{Error, Geometry, Result, Table};

/// Some rows of a block, in the order in which a job numbers them.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    positions: Vec<u32>,
    /// The whole table's. Some methods ask whether any row misses a value, and not just these.
    extents: Vec<Extent>,
}

impl Part {
    pub fn new(remote: &RemoteRows<'_>, block: &Block<'_>, rows: &[Row]) -> Self {
        Self {
            positions: block.positions_of(rows),
            extents: remote.extents.clone(),
        }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }
}

/// The rows of each part in turn, which are in the job's blocks in turn.
pub(super) fn points(geometry: &Geometry, blocks: &[Table], parts: &[&Part]) -> Result<Points> {
    let fits = |(block, part): (&Table, &&Part)| {
        [geometry.weights.len(), part.extents.len()] == [block.n_columns(); 2]
            && (part.positions.iter()).all(|&at| (at as usize) < block.n_rows())
    };
    if blocks.len() != parts.len() || !blocks.iter().zip(parts).all(fits) {
        return Err(Error::Malformed("request: it does not fit its blocks"));
    }
    let widened = |(block, part): (&Table, &&Part)| Table {
        extents: part.extents[..].into(),
        ..block.clone()
    };
    let tables: Vec<Table> = blocks.iter().zip(parts).map(widened).collect();
    let rows = parts.iter().map(|part| &part.positions[..]);
    Points::new(geometry, &tables.iter().zip(rows).collect::<Vec<_>>())
}

/// Runs a job on each part, and returns the replies in their order. No part is empty, and no two
/// share a row.
pub(super) fn on_parts<J: Job>(
    remote: &RemoteRows<'_>,
    name: &'static str,
    parts: &[&[Row]],
    job: impl Fn(usize, Part) -> Result<J>,
) -> Result<Vec<J::Reply>> {
    let link = &remote.link;
    let stage = link.context.stage(name, parts.len());
    let blocks = link.regroup(&remote.blocks, parts.iter().copied())?;
    let mut replies = Vec::new();
    let plan = |_: &Vec<_>, &at: &usize| {
        let job = job(at, Part::new(remote, &blocks[at], parts[at]))?;
        Ok(Some((job, vec![Arc::clone(&blocks[at].handle)])))
    };
    link.for_each(&mut replies, 0..parts.len(), plan, |replies, at, reply| {
        replies.push((at, reply));
        // The loop notices a cancellation by itself.
        drop(stage.advance(1));
    })?;
    replies.sort_unstable_by_key(|&(at, _)| at);
    Ok(replies.into_iter().map(|(_, reply)| reply).collect())
}

/// A method's [`PartJob`], encoded.
#[derive(Serialize, Deserialize)]
pub(super) struct MethodJob {
    name: String,
    part: Part,
    classes: Vec<Class>,
    recall: Option<f64>,
    #[serde(with = "serde_bytes")]
    job: Vec<u8>,
}

impl Job for MethodJob {
    const NAME: &'static str = "working on parts";
    /// With the recall that its searches measured.
    type Reply = (ByteBuf, Option<f64>);

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let answer = match self.name.as_str() {
            Sizing::NAME => answer::<Sizing>,
            Matching::NAME => answer::<Matching>,
            ClassRanking::NAME => answer::<ClassRanking>,
            RegionRanking::NAME => answer::<RegionRanking>,
            RegionSearch::NAME => answer::<RegionSearch>,
            Representatives::NAME => answer::<Representatives>,
            _ => return Err(Error::Malformed("request: its job is unknown")),
        };
        let points = points(&inputs.geometry, &inputs.blocks, &[&self.part])?;
        drop(inputs.blocks);
        let context = match self.recall {
            Some(recall) => inputs.context.clone().approximate(recall)?,
            None => inputs.context.clone(),
        };
        let part = Engine::new(points, Labels::in_code_order(&self.classes), &context);
        Ok((answer(&self.job, &part)?.into(), context.measured_recall()))
    }
}

fn answer<J: PartJob>(job: &[u8], part: &Engine) -> Result<Vec<u8>> {
    encode(&decode::<J>(job)?.run(part)?)
}

pub(super) fn run_encoded(
    remote: &RemoteRows<'_>,
    name: &'static str,
    parts: &[&[Row]],
    job: &dyn Fn(usize) -> Result<Vec<u8>>,
) -> Result<Vec<Vec<u8>>> {
    let context = &remote.link.context;
    let replies = on_parts(remote, name, parts, |at, part| {
        Ok(MethodJob {
            recall: context.recall(),
            name: name.to_owned(),
            part,
            classes: values_at(remote.labels.classes(), parts[at]),
            job: job(at)?,
        })
    })?;
    (replies.iter().filter_map(|&(_, recall)| recall))
        .for_each(|recall| context.record_recall(recall));
    Ok(replies
        .into_iter()
        .map(|(reply, _)| reply.into_vec())
        .collect())
}
