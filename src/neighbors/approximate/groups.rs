//! Lists of numbers, stored end to end: the cells that each row probes, or the rows of each cell.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::limits::{SCALED_DOWN, filled};
use crate::runtime::{for_each, n_threads};

const SHARED_FROM: usize = if SCALED_DOWN { 1 << 12 } else { 1 << 20 };
const MOST_SHARES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Groups {
    ends: Vec<usize>,
    pub(super) entries: Vec<u32>,
}

impl Groups {
    /// Sorts the entries into `n_groups` lists, in each of which they keep their order. `pairs` gives
    /// the same groups and entries each time.
    pub fn collect<I: Iterator<Item = (u32, u32)>>(
        n_groups: usize,
        pairs: impl Fn() -> I + Sync,
    ) -> Result<Self> {
        let (mut ends, mut len) = (vec![0; n_groups], 0);
        pairs().for_each(|(group, _)| ends[group as usize] += 1);
        for end in &mut ends {
            len += std::mem::replace(end, len);
        }
        let mut entries = filled("the probes", len, 1, 0)?;
        // Writing takes far longer than reading, so each thread reads all and writes some groups.
        let n_shares = if len < SHARED_FROM {
            1
        } else {
            n_threads().min(MOST_SHARES)
        };
        let (in_share, mut rest) = (n_groups.div_ceil(n_shares).max(1), &mut entries[..]);
        let mut shares = Vec::new();
        for (at, ends) in ends.chunks_mut(in_share).enumerate().rev() {
            let (before, entries) = rest.split_at_mut(ends[0]);
            shares.push((at * in_share, ends, entries));
            rest = before;
        }
        for_each(shares.into_iter(), |(first, ends, entries)| {
            let start = ends[0];
            pairs().for_each(|(group, entry)| {
                if let Some(end) = ends.get_mut((group as usize).wrapping_sub(first)) {
                    entries[*end - start] = entry;
                    *end += 1;
                }
            });
        });
        Ok(Self { ends, entries })
    }

    /// Makes a list of the entries that were added since the last.
    pub(super) fn close(&mut self) {
        self.ends.push(self.entries.len());
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.entries.extend(list);
        self.close();
    }

    /// All lists, end to end.
    pub fn into_entries(self) -> Vec<u32> {
        self.entries
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start..self.ends[group]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.len()).map(|group| self.of(group))
    }
}
