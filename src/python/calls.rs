//! Runs work without the interpreter lock, while the calling thread serves Ctrl-C and progress.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::limits::ensure_room;
use crate::{Context, Error, Progress, Result, Simd};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// If exact search will take longer, the user is told of approximate search.
const LONG_SECONDS: f64 = 600.0;

/// A callable that takes `(stage, done, total)`, if the caller wants progress.
pub(super) type Report = Option<Py<PyAny>>;

/// The threads, instruction set and recall of some calls. Interrupting one call stops the later ones too.
#[pyclass(name = "Context", module = "isel_rs._core", frozen)]
pub(super) struct PyContext(pub Context);

#[pymethods]
impl PyContext {
    #[new]
    fn new(threads: usize, simd: Option<&str>, recall: Option<f64>) -> Result<Self> {
        let mut context = Context::with_threads(threads)?;
        if let Some(recall) = recall {
            context = context.approximate(recall)?;
        }
        let Some(name) = simd else {
            return Ok(Self(context));
        };
        let level = Simd::available().into_iter().find(|s| s.name() == name);
        let level =
            level.ok_or_else(|| Error::setting("simd", format!("this CPU lacks {name}")))?;
        Ok(Self(context.using(level)))
    }

    fn measured_recall(&self) -> Option<f64> {
        self.0.measured_recall()
    }
}

/// The cores that this process may use, by its affinity mask and its cgroup's quota.
#[pyfunction]
pub(super) fn available_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Whether so many bytes could be allocated now.
#[pyfunction]
pub(super) fn has_room(n_bytes: usize) -> bool {
    ensure_room("the input", n_bytes).is_ok()
}

/// Runs `work` in the context's pool. An exception from a signal handler or from `report` cancels
/// the work, and is raised once it has stopped. Progress is reported under `name` until the work
/// opens a stage of its own.
pub(super) fn watched<T: Send>(
    py: Python<'_>,
    context: &Context,
    name: &'static str,
    report: Report,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let is_warned = &AtomicBool::new(context.scan_seconds() > LONG_SECONDS);
    let tell = move |py: Python<'_>, is_finished: bool| -> PyResult<()> {
        py.check_signals()?;
        let seconds = context.scan_seconds();
        if seconds > LONG_SECONDS && !is_finished && !is_warned.swap(true, Relaxed) {
            (py.import("isel_rs._messages")?).call_method1("warn_of_long_search", (seconds,))?;
        }
        let Some(report) = &report else { return Ok(()) };
        let (stage, done, total) = match context.progress() {
            Progress { stage: "", .. } => (name, 0, 1),
            Progress { stage, done, total } => (stage, done, total),
        };
        report.call1(py, (stage, if is_finished { total } else { done }, total))?;
        Ok(())
    };
    let result = py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        let watch = || -> PyResult<T> {
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return Result::map_err(result, PyErr::from),
                    // The work panicked, and the pool is about to pass that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled.into()),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::try_attach(|py| tell(py, false))
                            .unwrap_or_else(|| Err(Error::Cancelled.into()))
                            .inspect_err(|_| context.cancel())?;
                    }
                }
            }
        };
        context.alongside(move || drop(sender.send(work())), watch)
    })?;
    tell(py, true)?;
    Ok(result)
}
