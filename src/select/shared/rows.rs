//! Small operations on lists of rows.

use crate::data::Row;

/// The entries of `all` at these rows, in their order.
pub(crate) fn values_at<T: Copy>(all: &[T], rows: &[Row]) -> Vec<T> {
    rows.iter().map(|&row| all[row as usize]).collect()
}

/// For each of `n_rows` rows, whether it is one of `rows`.
pub(crate) fn membership(n_rows: usize, rows: &[Row]) -> Vec<bool> {
    let mut inside = vec![false; n_rows];
    rows.iter().for_each(|&row| inside[row as usize] = true);
    inside
}

/// A row's position in an ascending list. A row that is not there gets that of the next one that is.
#[inline]
pub(crate) fn place_in(rows: &[Row], row: Row) -> Row {
    rows.partition_point(|&other| other < row) as Row
}

/// Groups consecutive items while their sizes add up to at most `most`. A larger item is alone.
pub(crate) fn batched<T>(
    items: impl IntoIterator<Item = T>,
    size_of: impl Fn(&T) -> usize,
    most: usize,
) -> Vec<Vec<T>> {
    let (mut runs, mut size): (Vec<Vec<T>>, usize) = (Vec::new(), 0);
    for item in items {
        size += size_of(&item);
        match runs.last_mut() {
            Some(run) if size <= most => run.push(item),
            _ => {
                size = size_of(&item);
                runs.push(vec![item]);
            }
        }
    }
    runs
}
