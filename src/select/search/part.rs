//! Running a method on a part of a task's rows.

use rustc_hash::FxHashSet;

use crate::Result;
use crate::data::{Class, Labels, Row};
use crate::neighbors::Engine;
use crate::rng::Rng;
use crate::select::shared::values_at;
use crate::select::{Rules, SamplingStrategy, Task};

/// The task's rules with its classes listed, since a part may have another minority and majority.
pub(super) fn rules_for_parts(task: &Task<'_>) -> Rules {
    let labels = task.labels();
    let spared = (0..).zip(task.spared_classes());
    let free = spared.filter(|&(_, spared): &(Class, bool)| !spared);
    Rules {
        sampling_strategy: SamplingStrategy::Classes(free.map(|(c, _)| labels.code(c)).collect()),
        ..task.rules.clone()
    }
}

/// These ascending rows alone, in the same geometry, with their classes in the same order.
pub(super) fn engine_of(task: &Task<'_>, rows: &[Row]) -> Result<Engine> {
    let points = task.engine()?.points().restrict(rows)?;
    let labels = task.labels().restrict_in_order(rows);
    Ok(Engine::new(points, labels, task.context()))
}

/// Calls `work` with a task whose rows are these ascending ones, under [`rules_for_parts`].
pub(super) fn run_on<T>(
    task: &Task<'_>,
    rows: &[Row],
    rules: &Rules,
    work: impl FnOnce(&Task<'_>) -> Result<T>,
) -> Result<T> {
    if rows.len() == task.n_rows() {
        return work(task);
    }
    let (labels, mut rules) = (task.labels(), rules.clone());
    if let SamplingStrategy::Classes(codes) = &mut rules.sampling_strategy {
        let present: FxHashSet<u32> = rows
            .iter()
            .map(|&row| labels.code(labels.of(row)))
            .collect();
        codes.retain(|code| present.contains(code));
    }
    let groups = task.groups().map(|groups| values_at(groups, rows));
    let groups = groups.as_deref();
    let target = task.target().map(|all| all.restrict(rows));
    if let Some(remote) = task.remote() {
        let remote = remote.restrict(rows)?;
        let part = Task::on_cluster(&*remote, &rules).with_target(target.as_ref());
        return work(&part.with_groups(groups));
    }
    let engine = engine_of(task, rows)?;
    let part = Task::local(&engine, &rules).with_target(target.as_ref());
    work(&part.with_groups(groups))
}

/// A random `share` of each class among `rows`, but at least `least(class)` rows or all it has. Ascending.
pub(super) fn stratified_sample(
    labels: &Labels,
    rows: &[Row],
    share: f64,
    least: impl Fn(usize) -> usize,
    rng: &mut Rng,
) -> Vec<Row> {
    let mut sample = Vec::new();
    for (class, mut rows) in labels.by_class(rows).into_iter().enumerate() {
        let count = ((share * rows.len() as f64).ceil() as usize).max(least(class));
        sample.extend_from_slice(rng.sample(&mut rows, count));
    }
    sample.sort_unstable();
    sample
}
