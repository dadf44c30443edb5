//! Rows that repeat another row, exactly or within a threshold.
//!
//! Identical rows are grouped by their hashes, so only the first of each group is searched for.

use super::approximate::TREE_BELOW;
use super::growth::{grow, offer_nearest};
use super::neighbor_index::points_of;
use super::{Engine, Members, Neighbor, Search};
use crate::data::{Labels, Row};
use crate::distance::{Points, ReducedDistance};
use crate::limits::{SCALED_DOWN, filled, reserved};
use crate::runtime::same_length;
use crate::{Context, DistanceOptions, Error, Geometry, Metric, Result, Table};

/// Past so many rows, even narrow ones are searched more quickly by probes.
const TREE_UP_TO_ROWS: usize = if SCALED_DOWN { 1000 } else { 1 << 20 };

/// What a row repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duplicate {
    /// The row that it repeats.
    pub of: usize,
    /// Its distance from that row; 0 if they are identical.
    pub distance: f64,
    /// Whether both rows have labels, and these differ.
    pub conflict: bool,
}

/// For each row, the earlier row that it repeats, if any. `labels` holds each row's code, if it has one.
///
/// A row that repeats none is an *original*. Any other repeats the nearest earlier original at a
/// distance of at most `threshold`, the earliest on a tie. Identical rows share the original of the
/// first of them. Two missing cells are equal here.
///
/// Identical rows take linear time. With a threshold, each distinct row searches the originals
/// before it. Memory is linear.
///
/// ```
/// use isel_rs::{Context, DistanceOptions, Table, find_duplicates};
///
/// let table = Table::dense(ndarray::array![[0.0], [1.0], [2.0], [0.0]].view())?;
/// let (options, context) = (DistanceOptions::default(), Context::default());
/// let found = find_duplicates(table, None, 1.0, &options, &context)?;
/// let originals: Vec<_> = found.iter().map(|each| each.map(|each| each.of)).collect();
/// assert_eq!(originals, [None, Some(0), None, Some(0)]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
pub fn find_duplicates(
    table: Table,
    labels: Option<&[Option<u32>]>,
    threshold: f64,
    options: &DistanceOptions,
    context: &Context,
) -> Result<Vec<Option<Duplicate>>> {
    check_threshold(threshold)?;
    context.install(|| {
        let points = measured(table, labels, options)?;
        repeats(&LocalFinder::new(&points, threshold, context), labels, None)
    })
}

/// For each row of `table`, the nearest row of `against` at a distance of at most `threshold`, if any.
///
/// An identical row comes first, and then the earliest. The distance is fitted to both tables
/// together, and is otherwise that of [`find_duplicates`]. `labels` are those of `table` and of
/// `against`, in the same codes.
pub fn find_leaks(
    table: Table,
    against: Table,
    labels: Option<[&[Option<u32>]; 2]>,
    threshold: f64,
    options: &DistanceOptions,
    context: &Context,
) -> Result<Vec<Option<Duplicate>>> {
    check_threshold(threshold)?;
    if options.metric == Metric::Precomputed {
        let problem = "precomputed distances take no second table";
        return Err(Error::setting("metric", problem));
    }
    let n_others = against.n_rows();
    if let Some([own, others]) = labels {
        same_length("labels (one for each row)", table.n_rows(), own.len())?;
        same_length("labels of the other table", n_others, others.len())?;
    }
    let labels = labels.map(|[own, others]| [others, own].concat());
    context.install(|| {
        let both = against.followed_by(&table)?;
        drop((table, against));
        let points = measured(both, labels.as_deref(), options)?;
        let finder = LocalFinder::new(&points, threshold, context);
        repeats(&finder, labels.as_deref(), Some(n_others))
    })
}

pub(crate) fn check_threshold(threshold: f64) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&threshold) {
        return Ok(());
    }
    let problem = format!("must be a distance, finite and not negative, but is {threshold}");
    Err(Error::setting("threshold", problem))
}

/// Threshold 0 asks for identical rows, except where the metric does not compare cells.
pub(crate) fn needs_search(threshold: f64, metric: Metric) -> bool {
    threshold > 0.0 || matches!(metric, Metric::Cosine | Metric::Precomputed)
}

/// The context in which so many rows are searched, given their routed width and whether they are complete.
pub(crate) fn searching(
    context: &Context,
    (width, is_complete): (Option<usize>, bool),
    n_rows: usize,
) -> Context {
    // A cluster's approximate search cannot take missing cells as equal, and both must agree.
    if !is_complete {
        return context.exact();
    }
    // A tree rules out nearly all that is beyond a threshold, which probes do not know of.
    if width < Some(TREE_BELOW) && n_rows < TREE_UP_TO_ROWS {
        width.inspect(|_| context.record_recall(1.0));
        return context.exact();
    }
    context.clone()
}

/// The first of a list if it is within the threshold, and else [`Neighbor::NONE`].
pub(crate) fn original_among(nearest: &[Neighbor], threshold: f64, metric: Metric) -> Neighbor {
    let is_within = |near: &&Neighbor| near.is_some() && near.rdist.distance(metric) <= threshold;
    *nearest.first().filter(is_within).unwrap_or(&Neighbor::NONE)
}

/// The searches within a threshold, here or on a cluster. Two missing cells are equal in them.
///
/// Lists of rows ascend, and a row that finds nothing gets [`Neighbor::NONE`].
pub(crate) trait Finder {
    fn metric(&self) -> Metric;

    fn needs_search(&self) -> bool;

    /// For each row, the first that is identical to it.
    fn firsts(&self) -> Result<Vec<Row>>;

    /// For each of `rows`, the nearest earlier one of them that itself found none.
    fn visit(&self, rows: &[Row]) -> Result<Vec<Neighbor>>;

    /// For each query, the nearest of `among`, which holds no query.
    fn nearest(&self, queries: &[Row], among: &[Row]) -> Result<Vec<Neighbor>>;
}

/// What each row repeats or, if the first `n_others` are another table's, what each later row
/// repeats of those.
pub(crate) fn repeats(
    finder: &impl Finder,
    labels: Option<&[Option<u32>]>,
    n_others: Option<usize>,
) -> Result<Vec<Option<Duplicate>>> {
    let found = match n_others {
        None => originals(finder)?,
        Some(start) => matches(finder, start as Row)?,
    };
    Ok(described(
        &found,
        labels,
        n_others.unwrap_or(0),
        finder.metric(),
    ))
}

/// For each row, the original that it repeats, or [`Neighbor::NONE`]. See [`find_duplicates`].
pub(crate) fn originals(finder: &impl Finder) -> Result<Vec<Neighbor>> {
    let firsts = finder.firsts()?;
    let mut found = filled("the duplicates", firsts.len(), 1, Neighbor::NONE)?;
    if finder.needs_search() {
        let rows = distinct(&firsts, 0..firsts.len() as Row);
        for (&row, near) in rows.iter().zip(finder.visit(&rows)?) {
            found[row as usize] = near;
        }
    }
    for (row, &first) in firsts.iter().enumerate() {
        if found[first as usize].is_some() {
            found[row] = found[first as usize];
        } else if first as usize != row {
            found[row] = identical(first);
        }
    }
    Ok(found)
}

/// For each row from `start` on, the row before `start` that it repeats, or [`Neighbor::NONE`].
fn matches(finder: &impl Finder, start: Row) -> Result<Vec<Neighbor>> {
    let firsts = finder.firsts()?;
    let queries = distinct(&firsts, start..firsts.len() as Row);
    let nearest = if finder.needs_search() {
        finder.nearest(&queries, &distinct(&firsts, 0..start))?
    } else {
        filled("the duplicates", queries.len(), 1, Neighbor::NONE)?
    };
    let answer =
        |&first: &Row| (queries.binary_search(&first)).map_or(identical(first), |at| nearest[at]);
    Ok(firsts[start as usize..].iter().map(answer).collect())
}

fn distinct(firsts: &[Row], rows: std::ops::Range<Row>) -> Vec<Row> {
    rows.filter(|&row| firsts[row as usize] == row).collect()
}

fn identical(row: Row) -> Neighbor {
    let rdist = ReducedDistance::ZERO;
    Neighbor { rdist, row }
}

/// The [`Finder`] of rows in this process.
pub(crate) struct LocalFinder {
    engine: Engine,
    threshold: f64,
    /// No search needs to look this far.
    beyond: ReducedDistance,
}

impl LocalFinder {
    pub fn new(points: &Points, threshold: f64, context: &Context) -> Self {
        let beyond = ReducedDistance::just_above(threshold, points.metric());
        let context = if needs_search(threshold, points.metric()) {
            searching(
                context,
                (points.routed_width(), points.is_complete()),
                points.len(),
            )
        } else {
            context.exact()
        };
        Self {
            engine: Engine::unlabelled(points.with_missing_equal(), beyond, &context),
            threshold,
            beyond,
        }
    }

    /// [`Finder::visit`], where a row that repeats one elsewhere is offered to no later row.
    pub fn visit_beside(
        &self,
        rows: &[Row],
        is_repeat: impl Fn(Row) -> bool,
    ) -> Result<Vec<Neighbor>> {
        let mut found = reserved("the duplicates", rows.len(), 1)?;
        let admit = &mut |row: Row, nearest: &[Neighbor], _: &mut dyn Members| {
            let original = original_among(nearest, self.threshold, self.metric());
            found.push(original);
            !(original.is_some() || is_repeat(row))
        };
        grow(&self.engine, &[], rows, (1, self.beyond), admit)?;
        self.engine.context().check().map(|()| found)
    }
}

impl Finder for LocalFinder {
    fn metric(&self) -> Metric {
        self.engine.metric()
    }

    fn needs_search(&self) -> bool {
        needs_search(self.threshold, self.metric())
    }

    fn firsts(&self) -> Result<Vec<Row>> {
        let points = self.engine.points();
        let rows = 0..points.len() as Row;
        if self.metric() == Metric::Precomputed {
            return Ok(rows.collect());
        }
        let duplicates = points.duplicates(&[]);
        self.engine.context().check()?;
        Ok(rows.map(|row| duplicates.first(row)).collect())
    }

    fn visit(&self, rows: &[Row]) -> Result<Vec<Neighbor>> {
        self.visit_beside(rows, |_| false)
    }

    fn nearest(&self, queries: &[Row], among: &[Row]) -> Result<Vec<Neighbor>> {
        let vacant = Neighbor {
            rdist: self.beyond,
            ..Neighbor::NONE
        };
        let mut nearest = filled("the duplicates", queries.len(), 1, vacant)?;
        offer_nearest(&self.engine, queries, among, &mut nearest)?;
        nearest
            .iter_mut()
            .for_each(|near| *near = original_among(&[*near], self.threshold, self.metric()));
        self.engine.context().check().map(|()| nearest)
    }
}

/// The rows in the distance that is fitted to them. To HVDM, rows without a label are a class.
fn measured(
    table: Table,
    labels: Option<&[Option<u32>]>,
    options: &DistanceOptions,
) -> Result<Points> {
    let classes = labels.map(Labels::of_partial);
    let geometry = Geometry::fit(&table, classes.as_ref().map(Labels::classes), options)?;
    let points = points_of(&geometry, &[&table]);
    drop(table);
    points
}

/// `found` is for the rows from `start` on.
fn described(
    found: &[Neighbor],
    labels: Option<&[Option<u32>]>,
    start: usize,
    metric: Metric,
) -> Vec<Option<Duplicate>> {
    let describe = |(row, near): (usize, &Neighbor)| {
        let of = near.is_some().then_some(near.row as usize)?;
        let pair = labels.and_then(|labels| labels[row].zip(labels[of]));
        Some(Duplicate {
            of,
            distance: near.rdist.distance(metric),
            conflict: pair.is_some_and(|(own, other)| own != other),
        })
    };
    (start..).zip(found).map(describe).collect()
}
