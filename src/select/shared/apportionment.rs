//! Shares rows among the classes one at a time, so that a larger total takes none from any class.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::data::{Class, Row};
use crate::select::Task;

/// The class of each further row, beyond those `held` and up to `most` in each class.
///
/// Classes below `min_per_class` go first, in turn. Then Sainte-Laguë's rule follows their weights.
/// Rows without weight go last.
pub(crate) fn next_classes(
    task: &Task<'_>,
    held: &[usize],
    most: &[usize],
) -> impl Iterator<Item = Class> + use<> {
    let (labels, weights) = (task.labels(), task.relative_weights());
    let mut masses = vec![0.0; held.len()];
    let mut worthwhile = held.to_vec();
    for (row, &class) in labels.classes().iter().enumerate() {
        let weight = weights.as_ref().map_or(1.0, |weights| weights[row]);
        let is_held = task.must_stay(row as Row);
        masses[class as usize] += weight;
        worthwhile[class as usize] += usize::from(weight > 0.0 && !is_held);
    }
    let (floor, most, sizes) = (
        task.rules.min_per_class,
        most.to_vec(),
        labels.sizes().to_vec(),
    );
    let claim = move |class: usize, count: usize| {
        let (tier, mass) = match count {
            _ if count < floor => (count, masses[class]),
            _ if count < worthwhile[class] => (usize::MAX - 1, masses[class]),
            _ => (usize::MAX, sizes[class] as f64),
        };
        // Positive floats are ordered as their bits are.
        let quotient = (mass / (count as f64 + 0.5)).to_bits();
        (count < most[class]).then_some((Reverse(tier), quotient, Reverse(class), count))
    };
    let first_claims = held.iter().enumerate().filter_map(|(c, &n)| claim(c, n));
    let mut claims: BinaryHeap<_> = first_claims.collect();
    std::iter::from_fn(move || {
        let (_, _, Reverse(class), count) = claims.pop()?;
        claims.extend(claim(class, count + 1));
        Some(class as Class)
    })
}
