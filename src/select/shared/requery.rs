//! Keeping lists of nearest members up to date while a subset shrinks.

use crate::Result;
use crate::data::Row;
use crate::neighbors::{Neighbor, Search, Side};

/// A place in a list: a [`Neighbor`], or its row alone where memory matters.
pub(crate) trait Place: Copy {
    fn new(neighbor: Neighbor) -> Self;
    fn row(self) -> Row;
}

impl Place for Neighbor {
    fn new(neighbor: Neighbor) -> Self {
        neighbor
    }
    fn row(self) -> Row {
        self.row
    }
}

impl Place for Row {
    fn new(neighbor: Neighbor) -> Self {
        neighbor.row
    }
    fn row(self) -> Row {
        self
    }
}

/// Searches `members` again for those of `rows` that list a row which has left, and returns them.
///
/// `lists` has equally many places for each row of T. `stays` is indexed by row, and tells the
/// members from the rows that were once members.
pub(crate) fn requery<P: Place>(
    search: &dyn Search,
    lists: &mut [P],
    rows: &[Row],
    members: &[Row],
    stays: &[bool],
    side: Side,
) -> Result<Vec<Row>> {
    let width = lists.len() / stays.len();
    let has_left = |place: &P| stays.get(place.row() as usize) == Some(&false);
    let mut stale = rows.to_vec();
    stale.retain(|&row| lists[row as usize * width..][..width].iter().any(has_left));
    if !stale.is_empty() {
        let found = search.nearest(&stale, members, width, side)?;
        for (&row, nearest) in stale.iter().zip(found.iter()) {
            let mut nearest = nearest.iter().copied();
            lists[row as usize * width..][..width]
                .fill_with(|| P::new(nearest.next().unwrap_or(Neighbor::NONE)));
        }
    }
    Ok(stale)
}
