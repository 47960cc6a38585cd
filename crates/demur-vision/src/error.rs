/// Why images could not be read, or a network could not be trained. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option, an image, the weights or an argument is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The hub did not give a file.
    #[error(
        "cannot fetch {url}: {reason}; check the name, or set `weights` to the path of a .safetensors file"
    )]
    Download {
        /// The file's address.
        url: String,
        /// What went wrong.
        reason: String,
    },
    /// The tensor library failed, most likely for want of memory on a GPU.
    #[error("the network could not be run: {0}")]
    Backend(String),
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] demur_core::Cancelled),
}

#[cfg(feature = "vision")]
impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::Backend(error.to_string())
    }
}
