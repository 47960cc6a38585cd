//! How a command can end, other than well.

use std::error::Error;
use std::io;

use crate::Message;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) enum Failure {
    /// Wrong usage that only shows after the arguments are parsed. It exits with status 2.
    Usage(Message),
    /// It exits with status 1.
    Failed(Message),
    /// A check found a certified target broken. It exits with status 3.
    Broken(Message),
    /// The reader of standard output has gone away, as `head` does. That is no fault.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }

    pub(crate) fn failed(message: impl Into<Message>) -> Self {
        Self::Failed(message.into())
    }

    /// For what the system says when the binary itself writes or asks.
    pub(crate) fn io(error: io::Error) -> Self {
        if is_closed_pipe(&error) { Self::ClosedPipe } else { Self::failed(error) }
    }
}

impl<E: Into<crate::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        match error.into() {
            crate::Error::Usage(message) => Self::Usage(message),
            error if is_closed_pipe(&error) => Self::ClosedPipe,
            error => Self::Failed(error.message()),
        }
    }
}

fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |&cause| cause.source());
    causes.any(|cause| {
        cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe)
    })
}
