//! Groups of rows with identical cells. Any other row is equally far from all of a group.

use rayon::prelude::*;

use super::{Class, Row, class_of};

/// All rows, in groups of duplicates. A row that has none is a group by itself.
#[derive(Debug)]
pub(crate) struct Duplicates {
    /// Group after group, and within each by class, then by row.
    rows: Vec<Row>,
    /// For each row, where its group starts and ends in `rows`.
    spans: Vec<(u32, u32)>,
}

impl Duplicates {
    /// Groups the rows that have equal hashes and are the `same`. `classes` may be empty.
    pub fn new(
        n_rows: usize,
        classes: &[Class],
        hash: impl Fn(Row) -> u64 + Sync,
        same: impl Fn(Row, Row) -> bool,
    ) -> Self {
        let mut keyed: Vec<(u64, Class, Row)> = (0..n_rows as Row)
            .into_par_iter()
            .with_min_len(1024)
            .map(|row| (hash(row), class_of(row, classes), row))
            .collect();
        keyed.par_sort_unstable();
        let (mut spans, mut start) = (vec![(0, 0); n_rows], 0);
        for group in keyed.chunk_by(|a, b| a.0 == b.0 && same(a.2, b.2)) {
            let end = start + group.len() as u32;
            (group.iter()).for_each(|&(.., row)| spans[row as usize] = (start, end));
            start = end;
        }
        let rows = keyed.iter().map(|&(.., row)| row).collect();
        Self { rows, spans }
    }

    /// The row and its duplicates.
    pub fn of(&self, row: Row) -> &[Row] {
        let (start, end) = self.spans[row as usize];
        &self.rows[start as usize..end as usize]
    }

    /// The row and its duplicates in its own class, ascending.
    pub fn of_same_class(&self, row: Row, classes: &[Class]) -> &[Row] {
        let (rows, class) = (self.of(row), classes[row as usize]);
        let rows = &rows[rows.partition_point(|&row| classes[row as usize] < class)..];
        &rows[..rows.partition_point(|&row| classes[row as usize] == class)]
    }

    /// The first row of a row's group, by which the group is known.
    pub fn first(&self, row: Row) -> Row {
        self.of(row)[0]
    }

    /// The first row of each group, ascending.
    pub fn firsts(&self) -> Vec<Row> {
        let rows = 0..self.rows.len() as Row;
        rows.filter(|&row| self.first(row) == row).collect()
    }

    /// The first of a row's group that is of `class`.
    pub fn first_of_class(&self, row: Row, class: Class, classes: &[Class]) -> Option<Row> {
        let rows = self.of(row);
        let at = rows.partition_point(|&row| classes[row as usize] < class);
        (rows.get(at).copied()).filter(|&row| classes[row as usize] == class)
    }
}
