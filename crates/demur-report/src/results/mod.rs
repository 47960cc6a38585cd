//! The rows of one or more run folders, gathered by setting and loss.

mod loss;
mod merge;
mod model;
mod outcome;
mod read;
mod run;
mod setting;

pub(crate) use self::merge::read_folders;
pub(crate) use self::model::{Bin, Calibration, CredalCurve, CredalPoint, Results};
pub(crate) use self::outcome::{Outcome, PAPER_PENALTIES, Point, Reviewer, across, lead_across};
pub(crate) use self::run::Run;
pub(crate) use crate::tables::{LossKey as Loss, ReviewAxis, RuleName as Rule, SettingKey as Setting};
