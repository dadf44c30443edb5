//! Selection inside a larger program: on the program's own threads, with progress and a time limit.
//!
//! Run with `cargo run --release --example embed`.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use isel_rs::rng::Rng;
use isel_rs::select::hybrid::Atisa2;
use isel_rs::{Context, Error, Options, Prepared, Progress, Rules, Selection, Table};
use ndarray::Array2;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Selects in the background, while this thread reports progress and enforces the limit.
fn select_within(
    limit: Duration,
    pool: &Arc<ThreadPool>,
    table: Table,
    labels: &[u32],
) -> isel_rs::Result<Selection> {
    // Cancellation is final, so each job gets a context of its own.
    let context = &Context::in_pool(Arc::clone(pool));
    let started = Instant::now();
    thread::scope(|scope| {
        let (running, ended) = channel::<()>();
        let job = scope.spawn(move || {
            let _running = running; // dropping it wakes the watcher
            Prepared::new(table, labels, &Options::default(), context)?
                .select(&Atisa2::default(), &Rules::default())
        });
        loop {
            if started.elapsed() >= limit {
                context.cancel();
            }
            if ended.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout) {
                break job.join().expect("selection does not panic");
            }
            let Progress { stage, done, total } = context.progress();
            if total > 0 {
                println!("  {stage}: {done} of {total}");
            }
        }
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Points in a square, labelled by whether they lie in a circle.
    let mut rng = Rng::new(1);
    let points = Array2::from_shape_simple_fn((10_000, 2), || rng.uniform() - 0.5);
    let labels: Vec<u32> = points
        .outer_iter()
        .map(|point| u32::from(point.dot(&point) < 0.16))
        .collect();
    let table = Table::dense(points.view())?;

    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(2).build()?);
    for limit in [Duration::ZERO, Duration::from_secs(60)] {
        println!("With a limit of {limit:?}:");
        match select_within(limit, &pool, table.clone(), &labels) {
            Ok(kept) => println!("  kept {} of {} rows", kept.indices.len(), labels.len()),
            Err(Error::Cancelled) => println!("  cancelled"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
