//! The shared step after every method.

use std::cmp::Reverse;

use super::{Outcome, Reason, SamplingStrategy, Task};
use crate::data::Row;
use crate::neighbors::Side;
use crate::select::shared::absorb;
use crate::{Error, Result};

/// Applies the safeguards to a method's outcome. See [`condenses`](super::Selector::condenses).
pub(super) fn enforce(task: &Task<'_>, mut outcome: Outcome, condenses: bool) -> Result<Outcome> {
    if let Some(keep) = task.keep() {
        outcome.mark(
            &task.rows_where(|row| keep[row as usize]),
            Reason::Protected,
        );
    }
    let (mut trusted, spared) = (outcome.kept(), task.spared_classes());
    if spared.contains(&true) {
        let whole = task.rows_where(|row| spared[task.labels().of(row) as usize]);
        outcome.mark(&whole, Reason::Protected);
        // Sparing a class from an editor is meant to move the border in its favour.
        if !condenses {
            trusted = outcome.kept();
        }
    }
    restore_small_classes(task, &mut outcome)?;
    restore_those_led_astray(task, &mut outcome, &trusted)?;
    Ok(outcome)
}

/// Fails if the sampling strategy names a class that no row has.
pub(super) fn check_strategy(task: &Task<'_>) -> Result<()> {
    if let SamplingStrategy::Classes(codes) = &task.rules.sampling_strategy
        && let Some(code) =
            (codes.iter()).find(|&&code| task.labels().class_with_code(code).is_none())
    {
        let problem = format!("no row has the class {code}");
        return Err(Error::setting("sampling_strategy", problem));
    }
    Ok(())
}

/// Rows that the safeguards add can mislead removed rows that were correct. Those come back too.
fn restore_those_led_astray(task: &Task<'_>, outcome: &mut Outcome, trusted: &[Row]) -> Result<()> {
    let joined = outcome.kept();
    if joined.len() == trusted.len() {
        return Ok(());
    }
    let removed = task.rows_where(|row| !outcome.reasons[row as usize].is_kept());
    let were_correct = task.correct_on(trusted, &removed)?;
    let restored = absorb(task.search, &joined, &were_correct)?;
    outcome.mark(&restored, Reason::Restored);
    Ok(())
}

/// Gives rows back to each class that has too few, starting with those farthest from an enemy.
fn restore_small_classes(task: &Task<'_>, outcome: &mut Outcome) -> Result<()> {
    let labels = task.labels();
    let mut lacking = vec![task.rules.min_per_class; labels.n_classes()];
    for (reason, &class) in outcome.reasons.iter().zip(labels.classes()) {
        let lacking = &mut lacking[class as usize];
        *lacking = lacking.saturating_sub(usize::from(reason.is_kept()));
    }
    let candidates = task.rows_where(|row| {
        lacking[labels.of(row) as usize] > 0 && !outcome.reasons[row as usize].is_kept()
    });
    if candidates.is_empty() {
        return Ok(());
    }
    let enemies = task.nearest(&candidates, task.rows(), Side::Enemy)?;
    let mut safest_first: Vec<_> = (enemies.iter().zip(candidates))
        .map(|(enemy, row)| (Reverse(enemy.rdist), row))
        .collect();
    safest_first.sort_unstable();
    for (_, row) in safest_first {
        let lacking = &mut lacking[labels.of(row) as usize];
        if *lacking > 0 {
            *lacking -= 1;
            outcome.reasons[row as usize] = Reason::Restored;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Reason::{Noise, Protected, Redundant, Restored, Selected};
    use super::{Reason, SamplingStrategy};
    use crate::select::{Selector, edition::Enn, hybrid::Atisa2};
    use crate::{Context, Options, Prepared, Result, Rules, Table};

    fn reasons(method: &dyn Selector, x: &[f64], y: &[u32], rules: &Rules) -> Result<Vec<Reason>> {
        let column = ndarray::ArrayView1::from(x).insert_axis(ndarray::Axis(1));
        let (options, context) = (Options::default(), Context::default());
        let prepared = Prepared::new(Table::dense(column)?, y, &options, &context)?;
        Ok(prepared.select(method, rules)?.reasons)
    }

    fn shrinking(codes: &[u32]) -> Rules {
        Rules {
            sampling_strategy: SamplingStrategy::Classes(codes.to_vec()),
            ..Rules::default()
        }
    }

    #[test]
    fn a_lost_class_gets_its_safest_row_back() -> Result<()> {
        let (x, y) = ([0.0, 1.0, 2.0, 3.0, -2.0, 4.5], [7, 7, 7, 7, 9, 9]);
        let found = reasons(&Enn::default(), &x, &y, &Rules::default())?;
        assert_eq!(found[4..], [Restored, Noise]);
        assert!(reasons(&Enn::default(), &x, &y, &shrinking(&[8])).is_err());
        Ok(())
    }

    #[test]
    fn rows_that_a_whole_class_leads_astray_come_back() -> Result<()> {
        let (x, y) = ([0.0, 1.0, 5.0, 5.5, 8.0, 8.5, 15.0], [0, 0, 0, 0, 1, 1, 1]);
        let found = reasons(&Atisa2 { n_neighbors: 1 }, &x, &y, &shrinking(&[1]))?;
        assert_eq!(found[..4], [Protected; 4]);
        assert_eq!(found[6], Selected);
        assert!(matches!(
            found[4..6],
            [Restored, Redundant] | [Redundant, Restored]
        ));
        Ok(())
    }
}
