//! From bytes to text, in blocks of whole lines that can be parsed apart from each other.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use demur_core::{Argument, message};
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::input::{Input, Stream};
use crate::limits::MAX_LINE_BYTES;
use crate::{Error, Place};

/// Small enough to stay in a core's cache with what is parsed from it.
const BLOCK_BYTES: usize = 256 << 10;

/// Reads a small text file, such as a config. Every line of the result ends with `\n` alone.
///
/// No option can name the encoding of such a file, so one that is not Unicode is read as Windows-1252.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, Error> {
    let Input { path, stream, .. } = Input::open(path.as_ref())?.decoded(None)?;
    let mut bytes = Vec::new();
    stream.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::io("read", &path))?;
    if bytes.len() > MAX_LINE_BYTES {
        let message = format!("it has over {} MiB, the limit; is it the right file?", MAX_LINE_BYTES >> 20);
        return Err(Place::file(&path).error(message));
    }
    let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    // Ctrl-Z is the end-of-file mark of DOS.
    Ok(encoding.decode(&bytes).0.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines of `text`, whether LF, CRLF or CR ends them.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line = &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())];
        let any = !text.is_empty();
        text = &text[line.len() + line_end_length(&text.as_bytes()[line.len()..])..];
        any.then_some(line)
    })
}

/// How many bytes at the start of `bytes` are one line ending.
pub(crate) fn line_end_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

pub(crate) fn count_line_ends(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

/// The position of the last CR or LF.
pub(crate) fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes)
}

/// Whole lines, not yet checked to be UTF-8.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) bytes: Vec<u8>,
    pub(crate) first_line: u64,
}

impl Block {
    /// The lines as text. `path` is the file that they are from.
    pub(crate) fn into_text(self, path: &Path) -> Result<String, Error> {
        String::from_utf8(self.bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Place::line(path, self.first_line + count_line_ends(before)).error(message![
                "this is not UTF-8; save the file as UTF-8, or name its encoding, as in ",
                Argument::Encoding.set("windows-1252")
            ])
        })
    }
}

/// Cuts a stream into [`Block`]s. Where they end depends on the bytes alone.
pub(crate) struct Blocks {
    pub(crate) path: PathBuf,
    stream: Stream,
    pending: Vec<u8>,
    line: u64,
    /// Whether the last block ended because a live pipe paused, so that the next may be long in coming.
    pub(crate) paused: bool,
}

/// Why no more bytes were read.
enum Filled {
    Enough,
    End,
    Pause,
}

impl Blocks {
    pub(crate) fn new(path: PathBuf, stream: Stream) -> Self {
        Self { path, stream, pending: Vec::new(), line: 1, paused: false }
    }

    pub(crate) fn of(input: Input) -> Self {
        Self::new(input.path, input.stream)
    }

    /// The blocks of a file from its start, however far it has been read.
    pub(crate) fn of_file(path: &Path, mut file: &File) -> Result<Self, Error> {
        let copy = file.rewind().and_then(|()| file.try_clone()).map_err(Error::io("read", path))?;
        Ok(Self::new(path.to_owned(), Box::new(copy)))
    }

    /// The next block. `last_end` finds the last line ending at which it may be cut.
    pub(crate) fn next(&mut self, last_end: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<Block>, Error> {
        let mut wanted = BLOCK_BYTES;
        let was_paused = std::mem::take(&mut self.paused);
        let end = loop {
            match self.fill(wanted)? {
                Filled::Enough => {}
                Filled::End => break self.pending.len(),
                Filled::Pause => {
                    // A last CR may be the first half of a CRLF.
                    let whole = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
                    let end = last_end(whole).map(|at| at + line_end_length(&self.pending[at..]));
                    // Each pause is told once, by an empty block if need be.
                    if end.is_none() && was_paused {
                        continue;
                    }
                    self.paused = true;
                    break end.unwrap_or(0);
                }
            }
            // The last byte is left out of the search, as it may be the first half of a CRLF.
            if let Some(at) = last_end(&self.pending[..wanted - 1]) {
                break at + line_end_length(&self.pending[at..]);
            }
            if wanted >= MAX_LINE_BYTES {
                return Err(Place::line(&self.path, self.line).error(format_args!(
                    "this line has over {} MiB, the limit; look for a quote that is never closed",
                    MAX_LINE_BYTES >> 20
                )));
            }
            wanted *= 2;
        };
        let rest = self.pending.split_off(end);
        let block = Block { bytes: std::mem::replace(&mut self.pending, rest), first_line: self.line };
        self.line += count_line_ends(&block.bytes);
        Ok((end > 0 || self.paused).then_some(block))
    }

    /// Calls `visit` on each remaining line and its number.
    pub(crate) fn for_each_line(
        &mut self,
        mut visit: impl FnMut(&str, u64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while let Some(block) = self.next(last_line_end)? {
            let first = block.first_line;
            lines(&block.into_text(&self.path)?)
                .zip(first..)
                .try_for_each(|(line, number)| visit(line, number))?;
        }
        Ok(())
    }

    /// The next block, with at most this many lines.
    pub(crate) fn next_lines(&mut self, max_lines: usize) -> Result<Option<Block>, Error> {
        let Some(mut block) = self.next(last_line_end)? else { return Ok(None) };
        if self.line - block.first_line < max_lines as u64 {
            return Ok(Some(block));
        }
        // A CRLF counts twice, which only makes the block shorter.
        if let Some(at) = memchr::memchr2_iter(b'\n', b'\r', &block.bytes).nth(max_lines.saturating_sub(1)) {
            let bytes = block.bytes.split_off(at + line_end_length(&block.bytes[at..]));
            self.put_back(Block { bytes, first_line: block.first_line + count_line_ends(&block.bytes) });
        }
        Ok(Some(block))
    }

    /// Makes `block` the start of what is read next.
    pub(crate) fn put_back(&mut self, mut block: Block) {
        block.bytes.append(&mut self.pending);
        self.pending = block.bytes;
        self.line = block.first_line;
    }

    /// Starts again from line 1, with `earlier` for all that has been handed out.
    pub(crate) fn start_again(&mut self, earlier: Stream) {
        let pending = io::Cursor::new(std::mem::take(&mut self.pending));
        let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(earlier.chain(pending).chain(rest));
        self.line = 1;
        self.paused = false;
    }

    /// Reads until this many bytes are pending.
    fn fill(&mut self, wanted: usize) -> Result<Filled, Error> {
        let lacking = wanted.saturating_sub(self.pending.len());
        self.pending.reserve_exact(lacking);
        match self.stream.by_ref().take(lacking as u64).read_to_end(&mut self.pending) {
            Ok(count) if count == lacking => Ok(Filled::Enough),
            Ok(_) => Ok(Filled::End),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(Filled::Pause),
            Err(error) => Err(Error::io("read", &self.path)(error)),
        }
    }
}

/// Many short texts in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Adds a text at the end.
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    /// Adds all of `other` at the end.
    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.joined.len()));
        self.joined.push_str(&other.joined);
    }

    /// `None` unless each is UTF-8, which is quicker to check for all of them at once.
    pub(crate) fn from_bytes<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut joined = Vec::new();
        let end = |text| {
            joined.extend_from_slice(text);
            joined.len()
        };
        let ends = Vec::from_iter(texts.map(end));
        let joined = String::from_utf8(joined).ok()?;
        ends.iter().all(|&end| joined.is_char_boundary(end)).then_some(Self { joined, ends })
    }

    pub(crate) fn clear(&mut self) {
        self.joined.clear();
        self.ends.clear();
    }

    /// How many texts there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub(crate) fn bytes(&self) -> u64 {
        (self.joined.len() + size_of_val(&self.ends[..])) as u64
    }

    /// The texts, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| &self[index])
    }
}

impl std::ops::Index<usize> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start..self.ends[index]]
    }
}

impl<S: AsRef<str>> Extend<S> for Texts {
    fn extend<I: IntoIterator<Item = S>>(&mut self, texts: I) {
        for text in texts {
            self.push(text.as_ref());
        }
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        all.extend(texts);
        all
    }
}
