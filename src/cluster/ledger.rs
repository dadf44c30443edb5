//! What the workers keep of a block during a join: who is in it, and the answers so far.
//!
//! The answers are records of fixed size in plain bytes, so that a job reads only those that it needs.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice_mut, try_cast_slice};
use serde::{Deserialize, Serialize};

use crate::data::{Class, Row};
use crate::distance::ReducedDistance;
use crate::limits::ensure_room;
use crate::neighbors::approximate::Groups;
use crate::neighbors::{Neighbor, Side};
use crate::{Error, Result};

/// The bits of a row's role: it is a query, and queries may find it.
pub(super) const ASKS: u8 = 1;
pub(super) const OFFERED: u8 = 2;

/// What every query of a join asks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Question {
    Nearest {
        k: usize,
        side: Side,
        strategy: Strategy,
    },
    /// [`Search::local_counts`](crate::neighbors::Search::local_counts).
    Counts,
}

/// How the nearest rows are searched for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Strategy {
    Exact,
    /// Exact too, for so few queries among wide rows that no tree is built.
    Scan,
    /// A query meets only the rows that its probes lead to.
    Probe(Probes),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Probes {
    pub n_cells: usize,
    pub both_ways: bool,
    pub radius: ReducedDistance,
}

/// The rows of a block, by position. A list that the question does not need is empty.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RowInfo {
    pub rows: Vec<Row>,
    pub classes: Vec<Class>,
    /// [`ASKS`], [`OFFERED`], both or neither.
    #[serde(with = "serde_bytes")]
    pub roles: Vec<u8>,
    pub radii: Vec<ReducedDistance>,
    pub weights: Vec<u32>,
    pub homes: Vec<u32>,
    pub probes: Groups,
}

/// One block of a job.
pub(super) struct JobBlock {
    pub info: RowInfo,
    /// By position, the distance beyond which no row matters.
    pub limits: Vec<ReducedDistance>,
}

/// A block's encoded [`RowInfo`], and the answers so far for each of its positions.
#[derive(Serialize, Deserialize)]
pub(super) struct Ledger {
    #[serde(with = "serde_bytes")]
    pub info: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub answers: Vec<u8>,
}

/// A [`Ledger`] that is read in place.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct LedgerView<'a> {
    pub info: &'a [u8],
    pub answers: &'a [u8],
}

/// One place of a list.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Place {
    rdist: f64,
    row: Row,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Count {
    pub reach: u32,
    pub cover: u32,
}

/// What a job found for the query at a position.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Update<T> {
    position: u32,
    record: T,
}

impl From<Neighbor> for Place {
    fn from(Neighbor { rdist, row }: Neighbor) -> Self {
        Self {
            rdist: rdist.0,
            row,
        }
    }
}

impl From<Place> for Neighbor {
    fn from(Place { rdist, row }: Place) -> Self {
        Self {
            rdist: ReducedDistance(rdist),
            row,
        }
    }
}

pub(super) fn records<T: Pod>(bytes: &[u8]) -> Result<&[T]> {
    try_cast_slice(bytes).map_err(|_| Error::Malformed("reply: it holds part of a record"))
}

/// Adds an update to those of one block. A query's neighbours must be added nearest first.
pub(super) fn add_update<T: Pod>(updates: &mut Vec<u8>, position: u32, record: T) {
    updates.extend_from_slice(bytes_of(&Update { position, record }));
}

impl Question {
    /// The answers of so many positions before anything is found.
    pub fn blank(self, len: usize) -> Result<Vec<u8>> {
        let Self::Nearest { k, .. } = self else {
            return Ok(vec![0; len * size_of::<Count>()]);
        };
        ensure_room(
            "the neighbour lists",
            len.saturating_mul(k).saturating_mul(size_of::<Place>()),
        )?;
        Ok(bytes_of(&Place::from(Neighbor::NONE)).repeat(len * k))
    }

    /// For each position, the distance beyond which no row matters to it.
    pub fn limits(self, info: &RowInfo, answers: &[u8]) -> Result<Vec<ReducedDistance>> {
        let Self::Nearest { k, .. } = self else {
            return Ok(info.radii.clone());
        };
        let mut limits = vec![ReducedDistance::ZERO; info.roles.len()];
        let lists = records::<Place>(answers)?.chunks_exact(k).zip(&info.roles);
        for (limit, (list, role)) in limits.iter_mut().zip(lists) {
            if role & ASKS != 0 {
                *limit = Neighbor::from(list[k - 1]).rdist;
            }
        }
        Ok(limits)
    }

    /// Applies updates. They must come from rows that the answers have not met yet.
    pub fn merge(self, answers: &mut [u8], updates: &[u8]) -> Result<()> {
        let misfit = || Error::Malformed("reply: it does not fit its block");
        let Self::Nearest { k, .. } = self else {
            let counts: &mut [Count] = cast_slice_mut(answers);
            for &Update { position, record } in records::<Update<Count>>(updates)? {
                let count = counts.get_mut(position as usize).ok_or_else(misfit)?;
                (count.reach, count.cover) =
                    (count.reach + record.reach, count.cover + record.cover);
            }
            return Ok(());
        };
        let (places, mut list): (&mut [Place], _) =
            (cast_slice_mut(answers), vec![Neighbor::NONE; k]);
        for updates in records::<Update<Place>>(updates)?.chunk_by(|a, b| a.position == b.position)
        {
            let start = updates[0].position as usize * k;
            let places = places.get_mut(start..start + k).ok_or_else(misfit)?;
            (list.iter_mut().zip(&*places)).for_each(|(near, &place)| *near = place.into());
            updates
                .iter()
                .all(|update| Neighbor::from(update.record).offer_to(&mut list));
            (places.iter_mut().zip(&list)).for_each(|(place, &near)| *place = near.into());
        }
        Ok(())
    }
}
