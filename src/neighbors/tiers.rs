//! A changing set of rows as a few fixed indexes of falling size, merged as they grow.

use rustc_hash::FxHashMap;

use super::index::Index;
use super::{Engine, Search};
use crate::data::Row;

/// New rows are scanned until there are this many.
const MAX_RECENT: usize = 96;
/// A tier is merged into the one before unless that is this many times its size.
const RATIO: usize = 4;
/// A tier is rebuilt once one in this many of its rows is struck out.
const STRUCK_SHARE: usize = 3;

struct Tier<'a> {
    index: Index<'a>,
    stored: usize,
    struck: usize,
}

impl<'a> Tier<'a> {
    fn new(engine: &'a Engine, rows: &[Row]) -> Self {
        Self {
            index: Index::new(engine, rows),
            stored: rows.len(),
            struck: 0,
        }
    }

    fn len(&self) -> usize {
        self.stored - self.struck
    }
}

pub(super) struct Tiers<'a> {
    engine: &'a Engine,
    /// The last one takes new rows.
    tiers: Vec<Tier<'a>>,
    /// Each row's tier and slot. Only kept from the first removal on.
    locations: Option<FxHashMap<Row, (u32, u32)>>,
}

impl<'a> Tiers<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self {
            engine,
            tiers: vec![Tier::new(engine, &[])],
            locations: None,
        }
    }

    /// The indexes that hold rows, largest first.
    pub fn indexes(&self) -> impl Iterator<Item = &Index<'a>> {
        self.tiers
            .iter()
            .filter(|tier| tier.len() > 0)
            .map(|tier| &tier.index)
    }

    pub fn extend(&mut self, rows: &[Row]) {
        let last = self.tiers.len() - 1;
        let recent = &mut self.tiers[last];
        if recent.stored + rows.len() <= MAX_RECENT {
            for &row in rows {
                recent.index.push(self.engine, recent.stored, row);
                if let Some(locations) = &mut self.locations {
                    locations.insert(row, (last as u32, recent.stored as u32));
                }
                recent.stored += 1;
            }
            return;
        }
        let mut merged = rows.to_vec();
        while let Some(tier) = self
            .tiers
            .pop_if(|tier| tier.len() <= MAX_RECENT.max(RATIO * merged.len()))
        {
            tier.index.for_each(|_, row| merged.push(row));
        }
        self.tiers.push(Tier::new(self.engine, &merged));
        self.locate(self.tiers.len() - 1);
        self.tiers.push(Tier::new(self.engine, &[]));
    }

    pub fn remove(&mut self, row: Row) {
        if self.locations.is_none() {
            self.locations = Some(FxHashMap::default());
            (0..self.tiers.len()).for_each(|at| self.locate(at));
        }
        let Some((at, slot)) = self.locations.as_mut().and_then(|known| known.remove(&row)) else {
            return;
        };
        let (at, is_recent) = (at as usize, at as usize == self.tiers.len() - 1);
        let tier = &mut self.tiers[at];
        tier.index.strike(slot as usize);
        tier.struck += 1;
        if !is_recent
            && tier.struck * STRUCK_SHARE > tier.stored
            && self.engine.context().check().is_ok()
        {
            *tier = Tier::new(self.engine, &tier.index.rows());
            self.locate(at);
        }
    }

    fn locate(&mut self, at: usize) {
        if let Some(locations) = &mut self.locations {
            locations.reserve(self.tiers[at].len().saturating_sub(locations.len()));
            self.tiers[at].index.for_each(|slot, row| {
                locations.insert(row, (at as u32, slot as u32));
            });
        }
    }
}
