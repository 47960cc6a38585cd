//! Opening a path again, for a table that takes two readings.

use std::path::{Path, PathBuf};

use super::source::Opened;
use super::{TableOptions, formats};
use crate::Error;
use crate::input::Input;

/// A file or a folder, which can be read more than once.
pub(super) struct Reopen(pub(super) PathBuf, pub(super) TableOptions);

impl Reopen {
    pub(super) fn open(&self) -> Result<Opened, Error> {
        let Self(path, options) = self;
        if path.is_dir() && path != Path::new("-") {
            return formats::open_folder(path);
        }
        let mut opened =
            formats::open(Input::open_as(path, options.live && options.long.is_none())?, options)?;
        opened.schema.files = vec![path.clone()];
        Ok(opened)
    }
}
