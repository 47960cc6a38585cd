/// How far a long step has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// One more image has been checked.
    Checked {
        /// Images so far.
        done: usize,
        /// Images in all.
        total: usize,
    },
    /// More images have been through the frozen part.
    Prepared {
        /// Images so far.
        done: usize,
        /// Images in all.
        total: usize,
    },
    /// An epoch has ended.
    Epoch {
        /// Epochs so far.
        done: usize,
        /// Epochs in all.
        total: usize,
        /// The epoch's mean binary cross-entropy on the training labels.
        loss: f64,
    },
}

/// Told of [`Progress`], possibly from several threads.
pub type Observer<'a> = &'a (dyn Fn(Progress) + Sync);
