//! The envelope of demur's binary files, which tells a whole file from a cut, altered, foreign or newer one.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | a mark that names the kind of file |
//! | 4 | the format version, little-endian |
//! | 8 | the length of the payload, little-endian |
//! | … | the payload, in the [postcard](https://postcard.jamesmunns.com/wire-format) encoding |
//! | 32 | the SHA-256 of all that comes before |

use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const HEAD: usize = 20;
const CHECKSUM: usize = 32;

/// One kind of file, at the format version that this release writes.
#[derive(Clone, Copy, Debug)]
pub struct Seal {
    mark: [u8; 8],
    version: u32,
}

/// What is wrong with a sealed file. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SealError {
    /// The file could not be read at all.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    /// It does not start with the mark.
    #[error("is another kind of file")]
    Foreign,
    /// A later release wrote it.
    #[error("has format version {found}, which is newer than this demur's {known}")]
    #[non_exhaustive]
    Newer {
        /// The file's version.
        found: u32,
        /// The newest that this release knows.
        known: u32,
    },
    /// It ends early.
    #[error("is truncated: it has {found} bytes of at least {expected}")]
    #[non_exhaustive]
    Truncated {
        /// Its length.
        found: u64,
        /// The length that it should have.
        expected: u64,
    },
    /// Its checksum does not match.
    #[error("was altered or damaged: its checksum does not match its content")]
    Altered,
    /// Its checksum matches, but its content makes no sense.
    #[error("is malformed: {0}")]
    Malformed(String),
}

impl Seal {
    /// The kind of file that starts with this mark.
    pub const fn new(mark: [u8; 8], version: u32) -> Self {
        Self { mark, version }
    }

    /// The bytes of a file that holds `payload`.
    pub fn wrap(self, payload: &impl Serialize) -> Result<Vec<u8>, SealError> {
        let head = [&self.mark[..], &self.version.to_le_bytes(), &[0; 8]].concat();
        let mut bytes =
            postcard::to_extend(payload, head).map_err(|e| SealError::Malformed(e.to_string()))?;
        let length = (bytes.len() - HEAD) as u64;
        bytes[12..HEAD].copy_from_slice(&length.to_le_bytes());
        let checksum = Sha256::digest(&bytes);
        bytes.extend_from_slice(&checksum);
        Ok(bytes)
    }

    /// The payload of these bytes, if they are whole.
    pub fn unwrap<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, SealError> {
        if !self.mark.starts_with(&bytes[..bytes.len().min(8)]) {
            return Err(SealError::Foreign);
        }
        let found = bytes.len() as u64;
        let Some(head) = bytes.first_chunk::<HEAD>() else {
            return Err(SealError::Truncated { found, expected: (HEAD + CHECKSUM) as u64 });
        };
        // The version comes first, since a later format may be sealed in another way.
        let version = u32::from_le_bytes(std::array::from_fn(|i| head[8 + i]));
        if version > self.version {
            return Err(SealError::Newer { found: version, known: self.version });
        }
        let length = u64::from_le_bytes(std::array::from_fn(|i| head[12 + i]));
        let expected = length.saturating_add((HEAD + CHECKSUM) as u64);
        if found < expected {
            return Err(SealError::Truncated { found, expected });
        }
        let (content, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
        if found > expected || Sha256::digest(content)[..] != *checksum {
            return Err(SealError::Altered);
        }
        postcard::from_bytes(&content[HEAD..]).map_err(|error| SealError::Malformed(error.to_string()))
    }

    /// The payload of this file, if it is whole.
    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, SealError> {
        self.unwrap(&self.read_bytes(path)?)
    }

    /// The bytes of this file, to [`unwrap`](Self::unwrap). A large file of another kind is not read past its head.
    pub fn read_bytes(self, path: &Path) -> Result<Vec<u8>, SealError> {
        let mut file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref().take(8).read_to_end(&mut bytes)?;
        if bytes == self.mark {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}
