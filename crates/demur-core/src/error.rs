/// Why features or labels could not be put together. `Display` is the whole message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    pub(crate) fn check_names(names: usize, columns: usize) -> Result<(), Self> {
        if names == columns {
            return Ok(());
        }
        Err(Self(format!("{names} names were given for {columns} columns; give one name for each column")))
    }
}
