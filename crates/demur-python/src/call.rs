//! Runs a workflow without the GIL, while the calling thread shows progress and waits for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use demur::{Event, Observer, Warning};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::errors::{DemurError, Wording};

/// How often the calling thread looks for Ctrl-C.
const TICK: Duration = Duration::from_millis(50);
/// A call that ends sooner shows no progress.
const QUIET: Duration = Duration::from_secs(1);
/// As much as the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What the work asks of the calling thread.
enum Request {
    /// To run Python code. An error stops the work.
    Run(Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>),
    /// To stop waiting.
    Finish,
}

/// A Python function that the work calls. It runs on the calling thread, where Ctrl-C reaches it.
#[derive(Debug)]
pub(crate) struct Callback {
    function: Arc<Py<PyAny>>,
    calling_thread: Sender<Request>,
}

impl Callback {
    /// Waits for `code`, which is given the function. An ordinary exception is the error, and Ctrl-C stops the work.
    pub(crate) fn call<T: Send + 'static>(
        &self,
        code: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, String> {
        let (function, (reply, answer)) = (Arc::clone(&self.function), channel());
        let request = Request::Run(Box::new(move |py| match code(function.bind(py)) {
            Err(error) if !error.is_instance_of::<PyException>(py) => Err(error),
            result => {
                _ = reply.send(result.map_err(|error| error.to_string()));
                Ok(())
            }
        }));
        _ = self.calling_thread.send(request);
        answer.recv().unwrap_or_else(|_| Err("it was interrupted".into()))
    }
}

pub(crate) struct Call {
    sender: Sender<Request>,
    receiver: Receiver<Request>,
    wording: Wording,
}

/// Runs `work`, whose messages are worded as keywords.
pub(crate) fn call<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Observer) -> Result<T, demur::Error> + Send,
) -> PyResult<T> {
    Call::new(Wording::Keywords).run(py, work)
}

impl Call {
    pub(crate) fn new(wording: Wording) -> Self {
        let (sender, receiver) = channel();
        Self { sender, receiver, wording }
    }

    /// The function can be called while this call runs.
    pub(crate) fn callback(&self, function: Py<PyAny>) -> Callback {
        Callback { function: function.into(), calling_thread: self.sender.clone() }
    }

    pub(crate) fn run<T: Send>(
        mut self,
        py: Python<'_>,
        work: impl FnOnce(&dyn Observer) -> Result<T, demur::Error> + Send,
    ) -> PyResult<T> {
        let watcher = py.import("demur._watcher")?;
        // Each call has a pool of its own, since a pool that outlived it would have no threads after a fork.
        let threads = watcher.getattr("_threads")?.extract()?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| DemurError::new_err(format!("cannot start threads: {error}")))?;

        let (relay, sender) = (Relay::default(), self.sender.clone());
        let (started, mut outcome) = (Instant::now(), None);
        let show = |line: &dyn Fn() -> String| match started.elapsed() < QUIET {
            true => Ok(()),
            false => watcher.call_method1("show", (line(),)).map(drop),
        };
        let waited = pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                outcome = catch_unwind(AssertUnwindSafe(|| work(&relay))).ok();
                _ = sender.send(Request::Finish);
            });
            self.wait(py, &relay, || show(&|| relay.progress_line(started)))
        });
        show(&String::new)?;
        waited?;
        relay.warn(py, self.wording)?;
        match outcome {
            Some(result) => result.map_err(|error| self.wording.exception(&error)),
            None => Err(DemurError::new_err("demur has a bug; please report the message above")),
        }
    }

    /// Returns only once the work has ended, since it borrows the caller's arrays.
    fn wait(&mut self, py: Python<'_>, relay: &Relay, show: impl Fn() -> PyResult<()>) -> PyResult<()> {
        let mut waited = Ok(());
        loop {
            let receiver = &mut self.receiver;
            waited = match py.detach(move || receiver.recv_timeout(TICK)) {
                Ok(Request::Finish) => return waited,
                _ if waited.is_err() => continue,
                Ok(Request::Run(code)) => show().and_then(|()| code(py)),
                Err(_) => py.check_signals().and_then(|()| show()),
            };
            relay.is_cancelled.store(waited.is_err(), Ordering::Relaxed);
        }
    }
}

/// Runs short work on the calling thread, and issues its warnings.
pub(crate) fn at_once<T, E: Into<demur::Error>>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Observer) -> Result<T, E>,
) -> PyResult<T> {
    let relay = Relay::default();
    let result = work(&relay);
    relay.warn(py, Wording::Keywords)?;
    result.map_err(crate::errors::exception)
}

/// Keeps what the work's threads report, for the calling thread.
#[derive(Default)]
struct Relay {
    is_cancelled: AtomicBool,
    /// The latest, with the share of it that is done.
    step: Mutex<Option<(String, f64)>>,
    warnings: Mutex<Vec<Warning>>,
}

impl Relay {
    fn warn(self, py: Python<'_>, wording: Wording) -> PyResult<()> {
        for warning in self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let kind = pythonize::pythonize(py, &warning.kind)?;
            py.import("demur._errors")?.call_method1("warn", (wording.word(&warning.message), kind))?;
        }
        Ok(())
    }

    fn progress_line(&self, started: Instant) -> String {
        let (what, share) = lock(&self.step).clone().unwrap_or(("working".into(), 0.0));
        let done = if share > 0.0 { format!(" {:.0}%", 100.0 * share) } else { String::new() };
        format!("demur: {what}{done}, {} s", started.elapsed().as_secs())
    }
}

impl Observer for Relay {
    fn notify(&self, event: Event<'_>) {
        match event {
            Event::Step { what, share } => *lock(&self.step) = Some((what.into(), share)),
            Event::Warning(warning) => lock(&self.warnings).push(warning.clone()),
            _ => {}
        }
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
