use ndarray::Array2;

use super::cover::Cover;
use super::effort::{DEPTH, Effort};
use super::problem::Problem;
use super::reach::Reach;
use super::schedule::Schedule;
use super::{Quota, Rng, Row, SHAKES, scan, shortlist};
use crate::data::Labels;
use crate::distance::Points;
use crate::model::teacher::Probe;
use crate::neighbors::{Engine, Search};
use crate::{Context, DistanceOptions, Geometry, Result, Table};

/// Rows on a grid of `levels`, so that few levels give ties, with noisy classes that follow them.
fn engine(n: usize, levels: usize, n_classes: usize, rng: &mut Rng) -> Result<Engine> {
    let x = Array2::from_shape_simple_fn((n, 3), || rng.below(levels) as f64 / levels as f64);
    let class = |row| (x[[row, 0]] + x[[row, 1]] + rng.uniform() / 2.0) * n_classes as f64 / 2.5;
    let labels = Labels::new((0..n).map(class).map(|class| class as u32));
    let table = Table::dense(x.view())?;
    let geometry = Geometry::fit(&table, None, &DistanceOptions::default())?;
    let points = Points::new(&geometry, &[(&table, &table.all_rows())])?;
    Ok(Engine::new(points, labels, &Context::default()))
}

fn quota(engine: &Engine, total: Option<usize>) -> Quota {
    let least = vec![1; engine.labels().n_classes()];
    Quota { least, total }
}

fn problem<'a>(engine: &'a Engine, quota: &Quota, rng: &mut Rng) -> Result<Problem<'a>> {
    let labels = engine.labels();
    let (rows, weights) = (0..labels.n_rows() as Row, vec![1.0; labels.n_classes()]);
    let weights = super::Weights {
        by_class: weights,
        by_row: None,
    };
    Problem::new(engine, quota.clone(), rows.collect(), weights, rng)
}

/// The objective, by a plain scan of ascending members.
fn value(problem: &Problem<'_>, members: &[Row]) -> i64 {
    let Problem { engine, probes, .. } = problem;
    let square = |i, j| probes.unit.square(engine.points().rdist(i, j)) as f32;
    let mut total = 0;
    for (index, z) in (0..).zip(&probes.all) {
        let from = |p| Probe::square(square(z.anchor, p), square(z.toward, p), square(z.away, p));
        let others = members.iter().filter(|&&p| p != z.anchor);
        let nearest = others.min_by(|&&p, &&q| from(p).total_cmp(&from(q)));
        total += nearest.map_or(0, |&p| {
            i64::from(problem.values.of(engine.labels().of(p), index))
        });
    }
    total
}

#[test]
fn the_running_value_is_the_objective() -> Result<()> {
    let mut rng = Rng::new(1);
    // The last has too many classes for a kernel or for dense values.
    for (levels, n_classes) in [(4, 2), (1000, 3), (1000, 1000)] {
        let engine = engine(200, levels, n_classes, &mut rng)?;
        let quota = Quota {
            least: vec![0; engine.labels().n_classes()],
            total: None,
        };
        let problem = problem(&engine, &quota, &mut rng)?;
        let rows: Vec<Row> = (0..200).collect();
        let (members, others) = rows.split_at(70);
        for depth in [3, 72] {
            let stage = engine.context().stage("", 0);
            let nearest = scan::nearest(&engine, &problem.probes, members, depth, &stage)?;
            let mut reach = scan::reach(
                &engine,
                &problem.probes,
                &nearest,
                (others, usize::MAX),
                &stage,
            )?;
            reach.candidates.extend(members);
            let mut cover = Cover::new(&problem, &reach, members);
            assert_eq!(cover.found().value, value(&problem, members));
            for price in [5000, 100, 50_000] {
                let before = cover.found();
                cover.sweep(price, 1, 200)?;
                let after = cover.found();
                let growth = after.members.len() as i64 - before.members.len() as i64;
                assert!(after.value - before.value >= price * growth);
                let exact = value(&problem, &after.members);
                assert!(after.value == exact || (depth == 3 && after.value < exact));
            }
        }
    }
    Ok(())
}

#[test]
fn tiny_searches_match_exhaustive_search() -> Result<()> {
    let (mut rng, mut optimal) = (Rng::new(2), 0);
    for trial in 0..40 {
        let engine = engine(11, 1000, 2, &mut rng)?;
        let (labels, size) = (engine.labels(), 2 + trial % 4);
        let quota = quota(&engine, Some(size));
        let problem = problem(&engine, &quota, &mut rng)?;
        let subsets = (0u32..1 << 11).filter(|bits| bits.count_ones() as usize == size);
        let best = subsets
            .map(|bits| {
                (0..11)
                    .filter(|row| bits >> row & 1 == 1)
                    .collect::<Vec<Row>>()
            })
            .filter(|rows| labels.by_class(rows).iter().all(|class| !class.is_empty()))
            .map(|rows| value(&problem, &rows))
            .max()
            .unwrap();
        let found = Schedule::new(&problem, &mut rng).search(&problem, SHAKES, &mut rng)?;
        assert_eq!(found.value, value(&problem, &found.members));
        assert!(
            (best * 97 / 100..=best).contains(&found.value),
            "trial {trial}"
        );
        optimal += usize::from(found.value == best);
    }
    assert!(optimal >= 32, "{optimal} of 40");
    Ok(())
}

#[test]
fn the_engines_lists_give_the_same_value_as_a_scan() -> Result<()> {
    let mut rng = Rng::new(3);
    let engine = engine(26_000, 1 << 20, 3, &mut rng)?;
    let quota = quota(&engine, None);
    let problem = problem(&engine, &quota, &mut rng)?;
    let members: Vec<Row> = (0..100).collect();
    let stage = engine.context().stage("", 0);
    let nearest = shortlist::nearest(
        &engine,
        &problem.probes,
        &(0..150).collect::<Vec<Row>>(),
        51,
        &stage,
    )?;
    let reach = Reach::gather(26_000, &[&nearest], 0)?;
    assert_eq!(
        Cover::new(&problem, &reach, &members).found().value,
        value(&problem, &members)
    );
    Ok(())
}

#[test]
fn shortlists_are_a_scans_lists_or_nearly_so() -> Result<()> {
    let mut rng = Rng::new(4);
    for (n, n_members, levels) in [
        (2000, 5, 1000),
        (2000, 100, 1000),
        (2000, 1000, 1000),
        (2000, 100, 8),
    ] {
        let engine = engine(n, levels, 3, &mut rng)?;
        let problem = problem(&engine, &quota(&engine, None), &mut rng)?;
        let (probes, stage) = (&problem.probes, engine.context().stage("", 0));
        let members: Vec<Row> = (0..n_members).collect();
        let all = scan::nearest(&engine, probes, &members, members.len(), &stage)?;
        let short = shortlist::nearest(&engine, probes, &members, DEPTH, &stage)?;
        let lists = short.neighbors.chunks(short.depth);
        for (list, every) in lists.zip(all.neighbors.chunks(all.depth)) {
            assert!(list.is_sorted());
            assert!(list.iter().all(|near| every.binary_search(near).is_ok()));
        }
        let missed = (0..probes.len()).filter(|&probe| short.owner(probe) != all.owner(probe));
        let allowed = if members.len() <= DEPTH {
            0
        } else {
            probes.len() / 50
        };
        let missed = missed.count();
        assert!(missed <= allowed, "{missed} among {n_members}");
    }
    Ok(())
}

#[test]
fn only_dear_rounds_economise() -> Result<()> {
    let mut rng = Rng::new(5);
    for (n, is_dear) in [(3000, false), (30_000, true)] {
        let engine = engine(n, 1 << 20, 2, &mut rng)?;
        let problem = problem(&engine, &quota(&engine, None), &mut rng)?;
        let efforts = (1..n / 2).map(|n_members| Effort::new(&problem, n_members, true));
        let plans =
            efforts.map(|effort| (!effort.scans, effort.uses(), effort.worthwhile(1 << 30)));
        let plans: Vec<_> = plans.collect();
        assert_eq!(plans[0], (false, 1, 0));
        assert_eq!(
            Effort::new(&problem, n / 10, true).rounds(SHAKES) > SHAKES,
            is_dear
        );
        let (shortlists, uses, worthwhile) = plans[plans.len() - 1];
        assert_eq!([shortlists, uses > 1, worthwhile > 0], [is_dear; 3]);
        assert!(plans.is_sorted_by_key(|plan| plan.0));
    }
    Ok(())
}
