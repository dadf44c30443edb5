//! The canonical working order, as specified in `docs/reproducibility.md`.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Cells, Labels, Row, Table};
use crate::rng::{GAMMA, mix};

/// The order in which rows break ties and are visited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RowOrder {
    /// A pseudo-random order that depends on the rows' content alone.
    #[default]
    Canonical,
    /// The caller's order.
    Given,
}

/// Hashes a row times `factor`. All of its columns are in use.
#[inline(always)]
pub(crate) fn content_hash(cells: Cells<'_>, factor: f64) -> u64 {
    hash_with(cells, factor, |column| (salt(column), u64::MAX))
}

/// Makes a cell's hash depend on its column. `place` counts only the columns in use.
#[inline]
fn salt(place: usize) -> u64 {
    mix((place as u64 + 1).wrapping_mul(GAMMA))
}

/// `of_column` gives a column's salt, and a mask that is 0 if it is not in use.
#[inline(always)]
fn hash_with(cells: Cells<'_>, factor: f64, of_column: impl Fn(usize) -> (u64, u64)) -> u64 {
    let mut hash = 0u64;
    cells.for_each(
        #[inline(always)]
        |column, x| {
            let ((salt, mask), x) = (of_column(column), x * factor);
            let bits = if x.is_nan() {
                0x7FF8_0000_0000_0000
            } else {
                x.to_bits()
            };
            // A mask, since a branch on zeros would be mispredicted.
            let mask = mask & u64::from(x != 0.0).wrapping_neg();
            hash = hash.wrapping_add(mix(bits ^ salt) & mask);
        },
    );
    hash
}

/// The caller's row at each position of the canonical order.
pub(crate) fn working_order(table: &Table, columns_in_use: &[u32], labels: &Labels) -> Vec<Row> {
    order_by_content(&content_hashes(table, columns_in_use), labels)
}

/// The content of each row.
pub(crate) fn content_hashes(table: &Table, columns_in_use: &[u32]) -> Vec<u64> {
    let mut columns = vec![(0, 0); table.n_columns()];
    for (place, &column) in columns_in_use.iter().enumerate() {
        columns[column as usize] = (salt(place), u64::MAX);
    }
    (0..table.n_rows())
        .into_par_iter()
        .with_min_len(1024)
        .map(|row| hash_with(table.cells.row(row), 1.0, |column| columns[column]))
        .collect()
}

/// The canonical order of rows with these content hashes.
pub(crate) fn order_by_content(contents: &[u64], labels: &Labels) -> Vec<Row> {
    let mut identities = vec![0u64; labels.n_classes()];
    for (content, &class) in contents.iter().zip(labels.classes()) {
        let identity = &mut identities[class as usize];
        *identity = identity.wrapping_add(mix(content.wrapping_add(GAMMA)));
    }
    // (key, class, row) in one integer sorts faster than a tuple.
    let key_of = |entry: u128| (entry >> 64) as u64;
    let mut entries: Vec<u128> = (contents.par_iter().zip(labels.classes()).enumerate())
        .with_min_len(4096)
        .map(|(row, (content, &class))| {
            let key = mix(mix(content ^ mix(identities[class as usize])));
            u128::from(key) << 64 | u128::from(class) << 32 | row as u128
        })
        .collect();
    entries.par_sort_unstable();

    // The keys above took every counter as 0. Duplicates are now adjacent, so count and rekey them.
    let mut repeated = false;
    for duplicates in entries
        .chunk_by_mut(|a, b| a >> 32 == b >> 32)
        .filter(|duplicates| duplicates.len() > 1)
    {
        let first = duplicates[0] as Row;
        let identity = identities[labels.of(first) as usize];
        let base = mix(contents[first as usize] ^ mix(identity));
        debug_assert_eq!(key_of(duplicates[0]), mix(base));
        for (entry, counter) in duplicates.iter_mut().zip(0u64..) {
            let key = mix(base.wrapping_add(counter.wrapping_mul(GAMMA)));
            *entry = u128::from(key) << 64 | u128::from(*entry as u64);
        }
        repeated = true;
    }
    if repeated {
        entries.par_sort_unstable();
    }
    entries.iter().map(|&entry| entry as Row).collect()
}
