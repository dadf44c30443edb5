//! Which rows of a cell return a guest's visit, by probing its home. They find the guest there, and
//! must not be offered it twice.

use super::Groups;
use crate::data::Row;
use crate::distance::kernels::{LANES, Mask};

/// What the rows of a cell need to know to be queries too. Each field is indexed by row.
#[derive(Clone, Copy)]
pub(super) struct BothWays<'a> {
    pub probes: &'a Groups,
    pub homes: &'a [u32],
    /// Whether it may be found.
    pub offered: &'a [bool],
}

pub(super) struct Returns<'a> {
    homes: &'a [u32],
    /// For each cell, where its masks start. The first masks are those of a cell that nobody probes.
    starts: Vec<usize>,
    masks: Vec<Mask>,
}

impl<'a> Returns<'a> {
    /// For the rows of one of `n_cells`, in the order of their leaves.
    pub fn new(both_ways: BothWays<'a>, hosts: &[Row], n_cells: usize) -> Self {
        let n_leaves = hosts.len().div_ceil(LANES);
        let (mut starts, mut masks) = (vec![0; n_cells], vec![0; n_leaves]);
        let probes: Vec<&[u32]> = hosts
            .iter()
            .map(|&host| both_ways.probes.of(host as usize))
            .collect();
        for (slot, cells) in probes.into_iter().enumerate() {
            for &cell in cells {
                let start = &mut starts[cell as usize];
                if *start == 0 {
                    *start = masks.len();
                    masks.resize(masks.len() + n_leaves, 0);
                }
                masks[*start + slot / LANES] |= 1 << (slot % LANES);
            }
        }
        Self {
            homes: both_ways.homes,
            starts,
            masks,
        }
    }

    /// The rows of a leaf that probe this guest's home.
    #[inline(always)]
    pub fn to(&self, guest: Row, leaf: usize) -> Mask {
        self.masks[self.starts[self.homes[guest as usize] as usize] + leaf]
    }
}
