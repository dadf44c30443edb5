//! The points of one class that are to be covered. Copies of a row are one point.

use serde::{Deserialize, Serialize};

use crate::data::{Duplicates, Row};
use crate::select::Task;

/// A point that pays its distance to the nearest member, and may become a member itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Client {
    /// The first of its copies that has weight.
    pub row: Row,
    /// The weight of all its copies.
    pub weight: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Clients {
    /// One row for each point that must stay.
    pub members: Vec<Row>,
    /// The other points that have weight, ascending.
    pub waiting: Vec<Client>,
    /// The rows that gain nothing, in the order in which they fill a size: copies, then rows
    /// without weight.
    pub spare: Vec<Row>,
}

impl Clients {
    /// `rows` are those of one class, ascending.
    pub fn new(
        task: &Task<'_>,
        rows: &[Row],
        duplicates: &Duplicates,
        weights: Option<&[f64]>,
    ) -> Self {
        let weight = |row: Row| weights.map_or(1.0, |weights| weights[row as usize]);

        let (mut members, mut waiting, mut spare) = (Vec::new(), Vec::new(), Vec::new());
        for &first in rows {
            let copies = duplicates.of_same_class(first, task.labels().classes());
            if copies[0] != first {
                continue;
            }
            let copies = copies.iter().copied();
            let member = copies.clone().find(|&row| task.must_stay(row));
            let client = match member {
                Some(_) => None,
                None => copies.clone().find(|&row| weight(row) > 0.0),
            };
            members.extend(member);
            waiting.extend(client.map(|row| Client {
                row,
                weight: copies.clone().map(weight).sum(),
            }));
            spare.extend(copies.filter(|&row| !task.must_stay(row) && Some(row) != client));
        }
        waiting.sort_unstable_by_key(|client| client.row);
        spare.sort_unstable_by_key(|&row| (weight(row) == 0.0, row));
        Self {
            members,
            waiting,
            spare,
        }
    }
}
