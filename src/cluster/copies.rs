//! Identical rows. The client groups the rows by their hashes, and the workers compare each group.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::job::{Inputs, Job};
use super::parts::{Part, on_parts, points};
use super::remote::RemoteRows;
use super::statistics::contents;
use crate::Result;
use crate::data::{Class, Duplicates, Row};
use crate::select::shared::batched;

/// Finds, for each row of a part, the first that is identical to it.
#[derive(Serialize, Deserialize)]
pub(super) struct FirstCopies(Part);

impl Job for FirstCopies {
    const NAME: &'static str = "comparing copies";
    type Reply = Vec<Row>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<Row>> {
        let duplicates = points(&inputs.geometry, &inputs.blocks, &[&self.0])?.duplicates(&[]);
        Ok((0..self.0.len() as Row)
            .map(|row| duplicates.first(row))
            .collect())
    }
}

pub(super) fn duplicates(remote: &RemoteRows<'_>, classes: &[Class]) -> Result<Duplicates> {
    let hashes = contents(&remote.link, &remote.blocks, None)?;
    let hash = |row: Row| hashes[row as usize];
    let mut firsts: Vec<Row> = (0..hashes.len() as Row).collect();
    let mut open = firsts.clone();
    open.par_sort_unstable_by_key(|&row| (hash(row), row));
    let mut most = remote.link.block_rows.max(2);
    // A group that is too large for one job is compared in pieces. The next round then compares the
    // rows that came first in their piece.
    while !open.is_empty() {
        let groups = (open.chunk_by(|&a, &b| hash(a) == hash(b))).filter(|rows| rows.len() > 1);
        let pieces = batched(
            groups.clone().flat_map(|rows| rows.chunks(most)),
            |rows| rows.len(),
            most,
        );
        let parts: Vec<Vec<Row>> = pieces.iter().map(|pieces| pieces.concat()).collect();
        let parts: Vec<&[Row]> = parts.iter().map(Vec::as_slice).collect();
        let found = on_parts(remote, FirstCopies::NAME, &parts, |_, part| {
            Ok(FirstCopies(part))
        })?;
        for (rows, found) in parts.iter().zip(found) {
            (rows.iter().zip(found))
                .for_each(|(&row, at)| firsts[row as usize] = rows[at as usize]);
        }
        let large = groups.filter(|rows| rows.len() > most).flatten().copied();
        open = large.filter(|&row| firsts[row as usize] == row).collect();
        most = most.saturating_mul(2);
    }
    for row in 0..firsts.len() {
        firsts[row] = firsts[firsts[row] as usize];
    }
    let same = |a: Row, b: Row| firsts[a as usize] == firsts[b as usize];
    Ok(Duplicates::new(hashes.len(), classes, hash, same))
}
