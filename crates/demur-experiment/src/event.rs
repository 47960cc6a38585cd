use crate::Failure;

/// Something that a person may want to see while an experiment runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The download of a data set's file starts.
    #[non_exhaustive]
    Download {
        /// The file's name.
        file: &'a str,
        /// Where it comes from.
        address: &'a str,
        /// Its size.
        bytes: u64,
    },
    /// A slow step that is no job, such as checking images, has come this far.
    #[non_exhaustive]
    Step {
        /// What is being done.
        what: &'a str,
        /// The share that is done.
        share: f64,
    },
    /// Training starts.
    #[non_exhaustive]
    Training {
        /// The jobs that the store already has.
        stored: usize,
        /// The jobs to train now.
        pending: usize,
    },
    /// This share of the training's estimated work is done.
    Progress(f64),
    /// A job's result is in the store.
    #[non_exhaustive]
    Finished {
        /// The job's name.
        job: &'a str,
        /// How long it took.
        seconds: f64,
    },
    /// A job failed. The others go on.
    Failed(&'a Failure),
    /// Something is worth knowing, and stops nothing.
    Warning(&'a str),
}

/// Is told of each [`Event`], from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);
