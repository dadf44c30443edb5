//! Where a call runs, how it reports progress, and how it is stopped.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::limits::{MAX_THREADS, at_most, threads_with_room};
use crate::runtime::{at_least, locked};
use crate::{Error, Result, Simd};

/// What one core of a common server does in a tiled scan.
const MULTIPLICATIONS_IN_SECOND: f64 = 6e10;

/// How far the current stage of a call has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What is being done; empty before the first stage.
    pub stage: &'static str,
    /// The units of work finished.
    pub done: usize,
    /// The units of work in the stage.
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default)]
enum Search {
    #[default]
    Exact,
    /// Exact whatever the caller asks for.
    AlwaysExact,
    Approximate(f64),
}

#[derive(Debug, Default)]
struct Status {
    cancelled: AtomicBool,
    in_stage: AtomicBool,
    done: AtomicUsize,
    stage: Mutex<(&'static str, usize)>,
    least_recall: Mutex<Option<f64>>,
    scans: Mutex<Scans>,
}

/// The seconds of exact scans that approximate ones could mostly spare.
#[derive(Clone, Copy, Debug, Default)]
struct Scans {
    begun: f64,
    foreseen: f64,
}

/// The threads, instruction set, cancellation flag and progress of a call, and whether its searches
/// may be approximate.
///
/// Clones share the flag and the progress, so another thread can watch or stop the call.
/// The default runs in the rayon pool that is current.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pool: Option<Arc<ThreadPool>>,
    simd: Simd,
    search: Search,
    status: Arc<Status>,
}

impl Context {
    /// Runs in the caller's own pool.
    pub fn in_pool(pool: Arc<ThreadPool>) -> Self {
        Self {
            pool: Some(pool),
            ..Self::default()
        }
    }

    /// Runs on `threads` threads, in a pool that later calls reuse and that is safe after a fork.
    pub fn with_threads(threads: usize) -> Result<Self> {
        at_least("n_jobs", threads, 1)?;
        at_most("threads", threads, MAX_THREADS)?;
        Ok(Self::in_pool(shared_pool(threads)?))
    }

    /// Starts `work` in this context's pool, and runs `watch` on this thread until both have ended.
    #[cfg(feature = "python")]
    pub(crate) fn alongside<T>(&self, work: impl FnOnce() + Send, watch: impl FnOnce() -> T) -> T {
        let Some(pool) = &self.pool else {
            work();
            return watch();
        };
        pool.in_place_scope(|scope| {
            scope.spawn(|_| work());
            watch()
        })
    }

    /// Forces an instruction set. Results do not depend on it.
    pub fn using(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// The instruction set in use.
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// Lets large searches among wide rows miss some neighbours, to save time. Each tunes itself on a
    /// sample until it finds this share of the true ones, which is above 0 and at most 1.
    ///
    /// ```
    /// use isel_rs::{Context, DistanceOptions, Geometry, Table, kneighbors};
    ///
    /// let table = Table::dense(ndarray::array![[0.0], [1.0], [3.0]].view())?;
    /// let geometry = Geometry::fit(&table, None, &DistanceOptions::default())?;
    /// let context = Context::default().approximate(0.95)?;
    /// kneighbors(&geometry, table, None, 1, &context)?;
    /// assert_eq!(context.measured_recall(), Some(1.0)); // so few rows are searched exactly
    /// # Ok::<(), isel_rs::Error>(())
    /// ```
    pub fn approximate(self, recall: f64) -> Result<Self> {
        if !(recall > 0.0 && recall <= 1.0) {
            let problem = format!("must be above 0 and at most 1, but is {recall}");
            return Err(Error::setting("recall", problem));
        }
        Ok(Self {
            search: Search::Approximate(recall),
            ..self
        })
    }

    /// The same context for searches that must be exact.
    pub(crate) fn exact(&self) -> Self {
        Self {
            search: Search::AlwaysExact,
            ..self.clone()
        }
    }

    /// The recall that was asked for, unless searches are to be exact.
    pub fn recall(&self) -> Option<f64> {
        match self.search {
            Search::Approximate(recall) => Some(recall),
            Search::Exact | Search::AlwaysExact => None,
        }
    }

    /// The least recall that a search has measured under this context, where one that chose to be
    /// exact counts as 1. `None` if none could have been approximate, whatever its size.
    pub fn measured_recall(&self) -> Option<f64> {
        *locked(&self.status.least_recall)
    }

    pub(crate) fn record_recall(&self, recall: f64) {
        let mut least = locked(&self.status.least_recall);
        *least = Some(least.map_or(recall, |least| least.min(recall)));
    }

    /// Roughly the seconds that exact scans will take in all, where approximate search is possible
    /// but was not asked for.
    #[cfg(feature = "python")]
    pub(crate) fn scan_seconds(&self) -> f64 {
        let Scans { begun, foreseen } = *locked(&self.status.scans);
        begun.max(foreseen)
    }

    /// Counts such a scan, of so many multiplications in f32 on each thread.
    pub(crate) fn count_scan(&self, multiplications: f64) {
        if let Search::Exact = self.search {
            locked(&self.status.scans).begun += multiplications / MULTIPLICATIONS_IN_SECOND;
        }
    }

    /// Runs `work`, and foresees so many `times` its scans.
    pub(crate) fn foreseeing<T>(&self, times: f64, work: impl FnOnce() -> T) -> T {
        let before = locked(&self.status.scans).begun;
        let result = work();
        let mut scans = locked(&self.status.scans);
        scans.foreseen = scans.foreseen.max(before + times * (scans.begun - before));
        result
    }

    /// Makes every call under this context return [`Error::Cancelled`] soon.
    pub fn cancel(&self) {
        self.status.cancelled.store(true, Relaxed);
    }

    /// Fails once the call has been cancelled.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.status.cancelled.load(Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// How far the call has come.
    pub fn progress(&self) -> Progress {
        let (stage, total) = *locked(&self.status.stage);
        Progress {
            stage,
            total,
            done: self.status.done.load(Relaxed).min(total),
        }
    }

    /// Runs `work` in this context's pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => rayon::scope(|_| work()),
        }
    }

    /// Opens a stage of `total` units. A stage opened inside another only watches for cancellation.
    pub fn stage(&self, name: &'static str, total: usize) -> Stage<'_> {
        let outermost = !self.status.in_stage.swap(true, Relaxed);
        if outermost {
            self.status.done.store(0, Relaxed);
            *locked(&self.status.stage) = (name, total);
        }
        Stage {
            context: self,
            outermost,
        }
    }
}

/// A stage of a call, which ends when this is dropped.
#[derive(Debug)]
pub struct Stage<'a> {
    context: &'a Context,
    outermost: bool,
}

impl Stage<'_> {
    /// Reports finished units, and fails once the call has been cancelled.
    #[inline]
    pub fn advance(&self, units: usize) -> Result<()> {
        if self.outermost {
            self.context.status.done.fetch_add(units, Relaxed);
        }
        self.context.check()
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if self.outermost {
            self.context.status.in_stage.store(false, Relaxed);
        }
    }
}

/// The last pool asked for, with the process that owns it and the threads asked for.
static LAST_POOL: Mutex<Option<(u32, usize, Arc<ThreadPool>)>> = Mutex::new(None);

fn shared_pool(threads: usize) -> Result<Arc<ThreadPool>> {
    let process = std::process::id();
    // A fork can copy the lock while it is held, so never wait for it.
    let mut last = LAST_POOL.try_lock().ok();
    if let Some(Some((owner, asked, pool))) = last.as_deref()
        && *owner == process
        && *asked == threads
        // Calls that overlap get a pool each, so that none waits for another's threads.
        && Arc::strong_count(pool) == 1
    {
        return Ok(Arc::clone(pool));
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads_with_room(threads)?)
        .thread_name(|index| format!("isel-{index}"))
        .build()
        .map(Arc::new)
        .map_err(|error| Error::Execution(format!("cannot start {threads} threads: {error}")))?;
    // Each thread allocates its heap now, so that later memory checks count it.
    pool.broadcast(|_| drop(std::hint::black_box(Box::new(0))));
    if let Some(last) = &mut last
        && let Some((owner, _, inherited)) = last.replace((process, threads, Arc::clone(&pool)))
        && owner != process
    {
        // The pool came through a fork without its threads, and dropping it would signal them.
        std::mem::forget(inherited);
    }
    Ok(pool)
}
