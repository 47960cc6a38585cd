//! From a path to plain bytes: standard input, compression and encodings.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::{MAX_EXPANSION, expands_too_far};
use crate::live::{Live, Pace};
use crate::{Error, Place};

pub(crate) type Stream = Box<dyn Read + Send>;

/// The starts of files that people mistake for readable ones, and what to do about each.
const UNREADABLE: [(&[u8], &str); 6] = [
    (b"ARROW1\0", "an Arrow or Feather file; save the table as Parquet"),
    (b"\x89HDF\r\n", "an HDF5 file; save the table as Parquet or CSV"),
    (b"SQLite format 3\0", "an SQLite database; export the table as CSV"),
    (b"\xfd7zXZ\0", "compressed with xz; unpack it, or use gzip or bzip2"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip or bzip2"),
    (b"version https://git-lfs", "a Git LFS pointer, not the data; run git lfs pull"),
];

/// What a file's first bytes say that it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signature {
    Text,
    Parquet,
    Npy,
    /// A zip archive or a compound file, as workbooks are.
    Archive,
}

impl Signature {
    fn of(start: &[u8]) -> Self {
        match start {
            // A header line could start with these letters too, but no control character would follow.
            [b'P', b'A', b'R', b'1', 14..32, ..] => Self::Parquet,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Archive,
            _ => Self::Text,
        }
    }
}

/// An open file, decompressed.
pub(crate) struct Input {
    /// What messages call it.
    pub(crate) path: PathBuf,
    pub(crate) stream: Stream,
    pub(crate) signature: Signature,
    /// Whether opening `path` again gives the bytes of `stream`.
    on_disk: bool,
    /// There is one if `stream` reports the pauses of a pipe.
    pub(crate) pace: Option<Arc<Pace>>,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        Self::open_as(path, false)
    }

    /// The same. If it is `live` and no regular file, its stream is a [`Live`] one.
    pub(crate) fn open_as(path: &Path, live: bool) -> Result<Self, Error> {
        let piped = path == Path::new("-");
        let name = if piped { Path::new("standard input") } else { path };
        let failed = Error::io("read", name);
        let mut stream: Stream =
            if piped { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(failed)?) };
        let pace = (live && (piped || !path.is_file())).then(Arc::<Pace>::default);
        if let Some(pace) = &pace {
            stream = Box::new(Live::new(stream, Arc::clone(pace)).map_err(failed)?);
        }
        let (mut start, mut stream) = peek(stream).map_err(failed)?;
        let gzip = start.starts_with(b"\x1f\x8b");
        let compressed = gzip || (start.starts_with(b"BZh") && start.get(4..10) == Some(b"1AY&SY"));
        if compressed {
            if let Some(pace) = &pace {
                pace.wait_for_all();
            }
            (start, stream) = peek(Box::new(Expander::new(stream, gzip))).map_err(failed)?;
        }
        if let Some((_, what)) = UNREADABLE.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Place::file(name).error(format_args!("this is {what}")));
        }
        let signature = Signature::of(&start);
        let on_disk = !piped && !compressed && path.is_file();
        Ok(Self { path: name.to_owned(), stream, signature, on_disk, pace })
    }

    /// A stream of text that messages call `path`.
    pub(crate) fn text(path: PathBuf, stream: Stream) -> Self {
        Self { path, stream, signature: Signature::Text, on_disk: false, pace: None }
    }

    /// The text in UTF-8, from the encoding that its byte-order mark names, or else from `named`.
    pub(crate) fn decoded(mut self, named: Option<&'static Encoding>) -> Result<Self, Error> {
        let marked = Encoding::for_bom(&self.start()?).map(|(encoding, _)| encoding);
        let Some(encoding) = marked.or(named) else { return Ok(self) };
        // UTF-8 passes through, and is checked where its lines are counted.
        let mut stream: Stream = Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
                .utf8_passthru(true)
                .strip_bom(true)
                .build(self.stream),
        );
        // In Unicode's own encodings, the replacement character may be part of the text.
        if encoding.output_encoding() != UTF_8 {
            stream = Box::new(Strict { text: stream, encoding });
        }
        Ok(Self { stream, on_disk: false, ..self })
    }

    /// The same input, whose pauses are waited out.
    pub(crate) fn whole(mut self) -> Self {
        if let Some(pace) = self.pace.take() {
            pace.wait_for_all();
        }
        self
    }

    /// The same bytes as a file in which one can seek, through a temporary copy if need be.
    pub(crate) fn into_file(mut self) -> Result<File, Error> {
        self = self.whole();
        let mut open = || {
            if self.on_disk {
                return File::open(&self.path);
            }
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut self.stream, &mut copy)?;
            copy.rewind().map(|()| copy)
        };
        open().map_err(Error::io("read", &self.path))
    }

    /// The first bytes, which stay unread.
    pub(crate) fn start(&mut self) -> Result<Vec<u8>, Error> {
        let stream = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        let start;
        (start, self.stream) = peek(stream).map_err(Error::io("read", &self.path))?;
        Ok(start)
    }
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    while let Err(error) = stream.by_ref().take((64 << 10) - start.len() as u64).read_to_end(&mut start) {
        if error.kind() != io::ErrorKind::WouldBlock {
            return Err(error);
        } else if start.len() >= 4 && start.trim_ascii_start().contains(&b'\n') {
            // A live pipe has paused after a whole line.
            break;
        }
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// Decompresses, within the limit on growth.
struct Expander {
    decoder: Stream,
    compressed: Arc<AtomicU64>,
    expanded: u64,
}

impl Expander {
    fn new(stream: Stream, gzip: bool) -> Self {
        let compressed = Arc::new(AtomicU64::new(0));
        let counted = Counted { stream, count: Arc::clone(&compressed) };
        let decoder: Stream = if gzip {
            Box::new(flate2::read::MultiGzDecoder::new(counted))
        } else {
            Box::new(bzip2::read::MultiBzDecoder::new(counted))
        };
        Self { decoder, compressed, expanded: 0 }
    }
}

impl Read for Expander {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| {
            let message = format!("the compressed data is damaged or cut off ({error}); get the file again");
            io::Error::new(error.kind(), message)
        })?;
        self.expanded += count as u64;
        if expands_too_far(self.compressed.load(Ordering::Relaxed), self.expanded) {
            return Err(io::Error::other(format!(
                "it expands to over {MAX_EXPANSION} times its size, the limit; if that is right, unpack it first"
            )));
        }
        Ok(count)
    }
}

/// Tells how much of a stream has been read to one who no longer holds it.
struct Counted {
    stream: Stream,
    count: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.count.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Refuses the replacement character, which a decoder puts for bytes that are not in its encoding.
struct Strict {
    text: Stream,
    encoding: &'static Encoding,
}

impl Read for Strict {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        if memchr::memmem::find(&buffer[..count], "\u{fffd}".as_bytes()).is_some() {
            let name = self.encoding.name();
            return Err(io::Error::other(format!("not all of it is text in {name}; name its true encoding")));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::limits::FREE_EXPANSION_BYTES;

    #[test]
    fn growth_is_refused_only_past_both_limits() {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&[b'0'; 100]).unwrap();
        let packed = encoder.finish().unwrap();
        // The counters start as if this much had been read already.
        let read = |compressed: u64, expanded: u64| {
            let mut expander = Expander::new(Box::new(Cursor::new(packed.clone())), true);
            expander.compressed.fetch_add(compressed, Ordering::Relaxed);
            expander.expanded = expanded;
            io::copy(&mut expander, &mut io::sink())
        };
        assert_eq!(read(0, FREE_EXPANSION_BYTES - 100).unwrap(), 100);
        assert_eq!(read(FREE_EXPANSION_BYTES / MAX_EXPANSION, FREE_EXPANSION_BYTES).unwrap(), 100);
        assert!(read(0, FREE_EXPANSION_BYTES - 99).unwrap_err().to_string().contains("over 1000 times"));
    }
}
