use std::path::PathBuf;

/// What went wrong. The `Display` text is the whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field's use is plain from its variant's message")]
pub enum Error {
    /// This build lacks the feature `vision`.
    #[error(
        "this build of demur cannot train on images; build it with `cargo build --release --features vision` \
         (or `--features cuda` or `--features metal` for a GPU)"
    )]
    NotBuilt,

    /// There is no option of this name.
    #[error("the image learner has no option `{key}`; {hint}")]
    UnknownOption { key: String, hint: String },

    /// An option cannot take this value.
    #[error("`{key}` must be {expected}, not `{value}`")]
    InvalidOption { key: String, value: String, expected: &'static str },

    /// The device asked for cannot be used.
    #[error("cannot use `device = \"{device}\"`: {reason}; choose \"cpu\" or \"auto\" to go on without it")]
    Device { device: &'static str, reason: String },

    /// Images are missing or cannot be decoded. Each comes with the reason; the message has the first 20.
    #[error(
        "{} of {total} images cannot be read; fix them, or take their rows out of the table:{}",
        faults.len(),
        list(faults)
    )]
    Images { faults: Vec<(PathBuf, String)>, total: usize },

    /// The hub did not give a file.
    #[error(
        "cannot fetch {url}: {reason}; check the name, or set `weights` to the path of a .safetensors file"
    )]
    Download { url: String, reason: String },

    /// A file of weights, or the `config.json` beside it, cannot be read.
    #[error("cannot read the weights' file {}: {reason}", path.display())]
    Weights { path: PathBuf, reason: String },

    /// The weights are another network's.
    #[error(
        "{} does not hold {encoder} weights: {reason}; set `encoder` to match, or give weights with \
         the tensor names of timm and torchvision",
        path.display()
    )]
    Architecture { path: PathBuf, encoder: &'static str, reason: String },

    /// Bytes are not those of [`Prepared::to_bytes`](crate::Prepared::to_bytes).
    #[error("the stored output of the frozen encoder is damaged ({0}); delete it to have it made again")]
    Damaged(String),

    /// The arguments of a call do not fit each other.
    #[error("{0}")]
    Mismatch(String),

    /// The loss, a weight or the output is no longer a number.
    #[error("training diverged in epoch {epoch}; lower `learning_rate`, which is {learning_rate:?}")]
    Diverged { epoch: usize, learning_rate: f64 },

    /// The tensor library failed, most likely for want of memory on a GPU.
    #[error("the network could not be run: {0}")]
    Backend(String),

    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(demur_core::Cancelled),
}

/// One line for each fault, but not the thousands that a wrong folder gives.
fn list(faults: &[(PathBuf, String)]) -> String {
    const MOST: usize = 20;
    let lines = faults.iter().take(MOST).map(|(path, why)| format!("\n  {}: {why}", path.display()));
    let rest = (faults.len() > MOST).then(|| format!("\n  and {} more", faults.len() - MOST));
    lines.chain(rest).collect()
}
