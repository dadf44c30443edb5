//! The canonical working order, as specified in `docs/reproducibility.md`.

use rayon::prelude::*;

use super::{Cells, Labels, Row, Table};
use crate::rng::{GAMMA, mix};

/// Hashes a row. `number` gives each column's number among those in use, from 1, or 0 if unused.
#[inline]
pub(crate) fn content_hash(cells: Cells<'_>, number: impl Fn(usize) -> u64) -> u64 {
    let mut hash = 0u64;
    cells.for_each(|column, x| {
        let number = number(column);
        let bits = if x.is_nan() {
            0x7FF8_0000_0000_0000
        } else {
            x.to_bits()
        };
        let term = mix(bits ^ mix(number.wrapping_mul(GAMMA)));
        hash = hash.wrapping_add(if x != 0.0 && number != 0 { term } else { 0 });
    });
    hash
}

/// The caller's row at each position of the canonical order.
pub(crate) fn working_order(table: &Table, columns_in_use: &[u32], labels: &Labels) -> Vec<Row> {
    order_by_content(&content_hashes(table, columns_in_use), labels)
}

/// The content of each row.
pub(crate) fn content_hashes(table: &Table, columns_in_use: &[u32]) -> Vec<u64> {
    let mut numbers = vec![0; table.n_columns()];
    columns_in_use
        .iter()
        .zip(1..)
        .for_each(|(&column, number)| numbers[column as usize] = number);
    (0..table.n_rows())
        .into_par_iter()
        .with_min_len(1024)
        .map(|row| content_hash(table.cells.row(row), |column| numbers[column]))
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

    // Those keys took every counter as 0. Identical rows are now adjacent, and get their own.
    let mut repeated = false;
    for twins in entries
        .chunk_by_mut(|a, b| a >> 32 == b >> 32)
        .filter(|twins| twins.len() > 1)
    {
        let first = twins[0] as Row;
        let identity = identities[labels.of(first) as usize];
        let base = mix(contents[first as usize] ^ mix(identity));
        debug_assert_eq!(key_of(twins[0]), mix(base));
        for (entry, counter) in twins.iter_mut().zip(0u64..) {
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
