//! The flags that several commands share. Each group sets its own heading in the help, so a command lists them last.

mod deciding;
mod reading;

pub(crate) use self::deciding::{CalibrationFlag, LossFlags, OutputFlags, PolicyFlags, share};
pub(crate) use self::reading::{FolderFlag, ProbabilityFlags, TableFlags, TruthFlags, show_feature_flags};
