//! Lists of numbers, stored end to end: the cells that each row probes, or the rows of each cell.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::limits::filled;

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
        pairs: impl Fn() -> I,
    ) -> Result<Self> {
        let (mut ends, mut len) = (vec![0; n_groups], 0);
        pairs().for_each(|(group, _)| ends[group as usize] += 1);
        for end in &mut ends {
            len += std::mem::replace(end, len);
        }
        let mut entries = filled("the probes", len, 1, 0)?;
        pairs().for_each(|(group, entry)| {
            entries[ends[group as usize]] = entry;
            ends[group as usize] += 1;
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
