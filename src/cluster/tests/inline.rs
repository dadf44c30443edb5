//! A cluster in one process. The fuzzer uses it too, so it keeps to the public API.

use std::collections::HashMap;
use std::sync::Mutex;

use ndarray::{Array2, Axis, concatenate};

use crate::cluster::{Cluster, Key, Source, serve};
use crate::{Context, Result, Table};

#[derive(Clone)]
pub enum Value {
    Block(Array2<f64>),
    Reply(Vec<u8>),
}

/// Computes at once, and hands replies back latest first.
#[derive(Default)]
pub struct Inline {
    pub values: Mutex<(Key, HashMap<Key, Value>)>,
    pub jobs: Mutex<Vec<&'static str>>,
}

impl Inline {
    fn put(&self, value: Value) -> Key {
        let (last, values) = &mut *self.values.lock().unwrap();
        *last += 1;
        values.insert(*last, value);
        *last
    }

    fn split(&self, keys: &[Key]) -> (Vec<Array2<f64>>, Vec<Vec<u8>>) {
        let (mut blocks, mut replies) = (Vec::new(), Vec::new());
        for key in keys {
            match self.values.lock().unwrap().1[key].clone() {
                Value::Block(block) => blocks.push(block),
                Value::Reply(reply) => replies.push(reply),
            }
        }
        (blocks, replies)
    }

    /// Stores the rows, cut at these ascending places.
    pub fn source(&self, x: &Array2<f64>, cuts: &[usize], nominal: Vec<bool>) -> Source {
        let edges = [&[0], cuts, &[x.nrows()]].concat();
        let block = |edge: &[usize]| {
            let rows = x.slice_axis(Axis(0), (edge[0]..edge[1]).into());
            (self.put(Value::Block(rows.to_owned())), rows.nrows())
        };
        let blocks = edges.windows(2).map(block).collect();
        Source {
            blocks,
            nominal,
            vectors: Vec::new(),
        }
    }
}

impl Cluster for Inline {
    fn take(&self, block: Key, positions: Vec<u32>) -> Result<Key> {
        let positions: Vec<usize> = positions.iter().map(|&at| at as usize).collect();
        Ok(self.put(Value::Block(
            self.split(&[block]).0[0].select(Axis(0), &positions),
        )))
    }

    fn stack(&self, blocks: Vec<Key>) -> Result<Key> {
        let (blocks, _) = self.split(&blocks);
        let views: Vec<_> = blocks.iter().map(|block| block.view()).collect();
        Ok(self.put(Value::Block(concatenate(Axis(0), &views).unwrap())))
    }

    fn submit(&self, name: &'static str, request: &[u8], inputs: Vec<Key>) -> Result<Key> {
        self.jobs.lock().unwrap().push(name);
        let (blocks, replies) = self.split(&inputs);
        let tables = blocks.iter().map(|block| Table::dense(block.view()));
        let replies: Vec<&[u8]> = replies.iter().map(Vec::as_slice).collect();
        let reply = serve(
            request,
            tables.collect::<Result<_>>()?,
            &replies,
            &Context::default(),
        )?;
        Ok(self.put(Value::Reply(reply)))
    }

    fn collect(&self, keys: Vec<Key>) -> Result<Vec<(Key, Vec<u8>)>> {
        let latest = keys[keys.len() - 1];
        Ok(vec![(latest, self.split(&[latest]).1.remove(0))])
    }

    fn release(&self, key: Key) {
        assert!(self.values.lock().unwrap().1.remove(&key).is_some());
    }
}
