//! What a policy was tuned for, as a table of its file.

mod comments;
mod record;

pub(super) use self::comments::from_comments;
pub use self::record::{Certificate, CertifiedTarget, Groups};
