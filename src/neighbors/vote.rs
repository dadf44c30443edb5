//! The one voting rule.

use rustc_hash::FxHashMap;

use super::Neighbor;
use crate::data::{Class, Labels, Row};

/// Up to this many voters, counting by comparison beats a map.
const FEW_VOTERS: usize = 16;

/// The class with most votes among voters given nearest first; on a tie, that of the nearest.
#[inline]
pub fn vote(voters: impl Iterator<Item = Class> + Clone) -> Option<Class> {
    let mut best = (0, None);
    let mut consider = |class, votes| {
        if votes > best.0 {
            best = (votes, Some(class));
        }
    };
    if voters.size_hint().1.is_some_and(|most| most <= FEW_VOTERS) {
        voters
            .clone()
            .for_each(|class| consider(class, voters.clone().filter(|&c| c == class).count()));
    } else {
        let mut votes: FxHashMap<Class, usize> = FxHashMap::default();
        voters
            .clone()
            .for_each(|class| *votes.entry(class).or_default() += 1);
        voters.for_each(|class| consider(class, votes[&class]));
    }
    best.1
}

/// Whether the neighbours vote for the row's own class. With none, they do not.
#[inline]
pub fn is_correct(labels: &Labels, row: Row, neighbors: &[Neighbor]) -> bool {
    vote(neighbors.iter().map(|neighbor| labels.of(neighbor.row))) == Some(labels.of(row))
}
