//! The client's end of the link: values held on the cluster, and streams of jobs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::job::{Job, decode, request};
use super::{Cluster, Key};
use crate::{Context, Geometry, Result};

/// Jobs under way for each worker thread, so that none waits for the client.
const JOBS_PER_THREAD: usize = 3;

/// A value on the cluster, which is released with its last holder.
pub(super) struct Held<'a> {
    pub key: Key,
    cluster: &'a dyn Cluster,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.cluster.release(self.key);
    }
}

pub(super) type Handle<'a> = Arc<Held<'a>>;

#[derive(Clone)]
pub(super) struct Link<'a> {
    pub cluster: &'a dyn Cluster,
    pub context: Context,
    /// Empty until it has been fitted.
    pub geometry: Geometry,
    pub n_rows: usize,
    pub n_columns: usize,
    /// The threads of all workers.
    pub n_threads: usize,
    /// The most rows that a block should have.
    pub block_rows: usize,
}

impl<'a> Link<'a> {
    /// The [`routed_width`](crate::Metric::routed_width) of the rows.
    pub fn routed_width(&self) -> Option<usize> {
        (self.geometry.metric).routed_width(self.geometry.nominal.iter().copied())
    }

    pub fn hold(&self, key: Key) -> Handle<'a> {
        let cluster = self.cluster;
        Arc::new(Held { key, cluster })
    }

    /// Starts a job, whose reply stays on the cluster until it is asked for.
    pub fn start<J: Job>(&self, job: &J, inputs: &[&Handle<'a>]) -> Result<Handle<'a>> {
        self.context.check()?;
        let keys = inputs.iter().map(|input| input.key).collect();
        let request = request(&self.geometry, job)?;
        Ok(self.hold(self.cluster.submit(J::NAME, &request, keys)?))
    }

    /// Waits for the reply to a job of this kind.
    pub fn finish<J: Job>(&self, started: &Handle<'a>) -> Result<J::Reply> {
        loop {
            self.context.check()?;
            if let Some((_, reply)) = self.cluster.collect(vec![started.key])?.pop() {
                return decode(&reply);
            }
        }
    }

    /// Waits for the replies to jobs that were started, and visits each with its position, in any order.
    pub fn receive<'h>(
        &self,
        started: impl Iterator<Item = &'h Handle<'a>>,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()>
    where
        'a: 'h,
    {
        let (mut started, mut awaited) = (
            started.map(|handle| handle.key).zip(0..).fuse(),
            BTreeMap::new(),
        );
        loop {
            awaited.extend(
                started
                    .by_ref()
                    .take(JOBS_PER_THREAD * self.n_threads - awaited.len()),
            );
            if awaited.is_empty() {
                return Ok(());
            }
            self.context.check()?;
            for (key, reply) in self.cluster.collect(awaited.keys().copied().collect())? {
                awaited
                    .remove(&key)
                    .map_or(Ok(()), |at| visit(at, &reply))?;
            }
        }
    }

    /// Runs a job for each item that needs one, a few at a time, and merges the replies into `state`
    /// in any order. `plan` is called as late as can be, so it sees all that has been merged.
    pub fn for_each<S, T, J: Job>(
        &self,
        state: &mut S,
        items: impl ExactSizeIterator<Item = T>,
        plan: impl Fn(&S, &T) -> Result<Option<(J, Vec<Handle<'a>>)>>,
        mut merge: impl FnMut(&mut S, T, J::Reply),
    ) -> Result<()> {
        let progress = self.context.stage(J::NAME, items.len());
        let mut items = items.fuse();
        let mut under_way = BTreeMap::new();
        loop {
            while under_way.len() < JOBS_PER_THREAD * self.n_threads
                && let Some(item) = items.next()
            {
                match plan(state, &item)? {
                    None => progress.advance(1)?,
                    Some((job, inputs)) => {
                        let started = self.start(&job, &inputs.iter().collect::<Vec<_>>())?;
                        under_way.insert(started.key, (item, started));
                    }
                }
            }
            if under_way.is_empty() {
                return Ok(());
            }
            self.context.check()?;
            for (key, reply) in self.cluster.collect(under_way.keys().copied().collect())? {
                if let Some((item, _)) = under_way.remove(&key) {
                    merge(state, item, decode(&reply)?);
                    progress.advance(1)?;
                }
            }
        }
    }

    /// Runs one job on each value, and returns the replies in their order.
    pub fn map<'h, J: Job>(
        &self,
        inputs: impl Iterator<Item = &'h Handle<'a>>,
        job: impl Fn(usize) -> J,
    ) -> Result<Vec<J::Reply>>
    where
        'a: 'h,
    {
        let inputs: Vec<_> = inputs.collect();
        let mut replies = BTreeMap::new();
        self.for_each(
            &mut replies,
            0..inputs.len(),
            |_, &at| Ok(Some((job(at), vec![Arc::clone(inputs[at])]))),
            |replies, at, reply| drop(replies.insert(at, reply)),
        )?;
        Ok(replies.into_values().collect())
    }
}
