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

use demur_core::{Hint, Message, message};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::{Error, Place};

const HEAD: usize = 20;
const CHECKSUM: usize = 32;

/// One kind of file.
#[derive(Clone, Copy, Debug)]
pub struct Seal {
    /// The bytes that the file starts with.
    pub mark: [u8; 8],
    /// The format version that is written, and the newest that is read.
    pub version: u32,
    /// What messages call the file, such as "model".
    pub kind: &'static str,
    /// The workflow that writes it, such as "fit".
    pub workflow: &'static str,
}

impl Seal {
    /// The format version that these bytes claim to have.
    pub fn version_of(bytes: &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?))
    }

    /// The bytes of a file that holds `payload`.
    pub fn wrap(self, payload: &impl Serialize) -> Result<Vec<u8>, Error> {
        let head = [&self.mark[..], &self.version.to_le_bytes(), &[0; 8]].concat();
        let mut bytes = postcard::to_extend(payload, head)
            .map_err(|error| Error::Invalid(format!("the {} cannot be saved: {error}", self.kind)))?;
        let length = (bytes.len() - HEAD) as u64;
        bytes[12..HEAD].copy_from_slice(&length.to_le_bytes());
        let checksum = Sha256::digest(&bytes);
        bytes.extend_from_slice(&checksum);
        Ok(bytes)
    }

    /// The payload of these bytes, if they are whole. Messages call them `path`.
    pub fn unwrap<T: DeserializeOwned>(self, bytes: &[u8], path: &Path) -> Result<T, Error> {
        if !self.mark.starts_with(&bytes[..bytes.len().min(8)]) {
            let hint = message!["give a ", self.kind, " file written by ", Hint::Workflow(self.workflow)];
            return Err(self.error(path, "is another kind of file", hint));
        }
        // The version comes first, since a later format may be sealed in another way.
        if let Some(found) = Self::version_of(bytes).filter(|&found| found > self.version) {
            let fault =
                format!("has format version {found}, which is newer than this demur's {}", self.version);
            return Err(self.error(path, &fault, "update demur to open it".into()));
        }
        let length =
            bytes.get(12..).and_then(<[u8]>::first_chunk).map_or(0, |length| u64::from_le_bytes(*length));
        let (found, expected) = (bytes.len() as u64, length.saturating_add((HEAD + CHECKSUM) as u64));
        if found < expected {
            return Err(
                self.damaged(path, &format!("is truncated: it has {found} bytes of at least {expected}"))
            );
        }
        let (content, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
        if found > expected || Sha256::digest(content)[..] != *checksum {
            return Err(self.damaged(path, "was altered or damaged: its checksum does not match its content"));
        }
        postcard::from_bytes(&content[HEAD..]).map_err(|error| self.malformed(path, error))
    }

    /// The payload of this file, if it is whole.
    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, Error> {
        self.unwrap(&self.read_bytes(path)?, path)
    }

    /// The bytes of this file, to [`unwrap`](Self::unwrap). A large file of another kind is not read past its head.
    pub fn read_bytes(self, path: &Path) -> Result<Vec<u8>, Error> {
        let read = || {
            let mut file = std::fs::File::open(path)?;
            let mut bytes = Vec::new();
            file.by_ref().take(8).read_to_end(&mut bytes)?;
            if bytes == self.mark {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        read().map_err(Error::io("read", path))
    }

    /// The error for a file whose checksum matches, but whose content makes no sense.
    pub fn malformed(self, path: &Path, fault: impl std::fmt::Display) -> Error {
        self.damaged(path, &format!("is malformed: {fault}"))
    }

    fn damaged(self, path: &Path, fault: &str) -> Error {
        self.error(path, fault, message!["copy it again, or repeat ", Hint::Workflow(self.workflow)])
    }

    fn error(self, path: &Path, fault: &str, hint: Message) -> Error {
        Place::file(path).error(message![format!("the {} {fault}; ", self.kind), hint])
    }
}
