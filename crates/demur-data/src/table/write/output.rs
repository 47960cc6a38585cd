//! Where written bytes go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::files::{AtomicFile, FinishedFile};
use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;

use crate::Error;
use crate::table::format::extension;

/// What a compressor writes depends on the pieces that it gets, so they all have this size. Writers gather about as much.
pub(crate) const CHUNK_SIZE: usize = 64 << 10;

/// An atomic file, compressed if its name says so, or standard output for `-`.
pub(crate) struct Output {
    pub(crate) path: PathBuf,
    sink: Sink,
    /// What a compressor has not been given yet.
    pending: Vec<u8>,
}

enum Sink {
    Standard(io::Stdout),
    Plain(AtomicFile),
    Gzip(GzEncoder<AtomicFile>),
    Bzip2(BzEncoder<AtomicFile>),
}

impl Output {
    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let file = || AtomicFile::create(path);
        let (path, sink) = match extension(path).as_str() {
            _ if path == Path::new("-") => (Path::new("standard output"), Sink::Standard(io::stdout())),
            "gz" => (path, Sink::Gzip(GzEncoder::new(file()?, flate2::Compression::default()))),
            "bz2" => (path, Sink::Bzip2(BzEncoder::new(file()?, bzip2::Compression::default()))),
            _ => (path, Sink::Plain(file()?)),
        };
        Ok(Self { path: path.to_owned(), sink, pending: Vec::new() })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if matches!(self.sink, Sink::Standard(_) | Sink::Plain(_)) {
            return self.pass_on(bytes);
        }
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend_from_slice(bytes);
        for piece in pending.chunks_exact(CHUNK_SIZE) {
            self.pass_on(piece)?;
        }
        pending.drain(..pending.len() / CHUNK_SIZE * CHUNK_SIZE);
        self.pending = pending;
        Ok(())
    }

    fn pass_on(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let sink: &mut dyn Write = match &mut self.sink {
            Sink::Standard(sink) => sink,
            Sink::Plain(sink) => sink,
            Sink::Gzip(sink) => sink,
            Sink::Bzip2(sink) => sink,
        };
        sink.write_all(bytes).map_err(Error::io("write", &self.path))
    }

    pub(crate) fn finish(mut self) -> Result<FinishedFile, Error> {
        let rest = std::mem::take(&mut self.pending);
        self.pass_on(&rest)?;
        let failed = Error::io("write", &self.path);
        let file = match self.sink {
            Sink::Standard(mut sink) => {
                return sink.flush().map(|()| FinishedFile::default()).map_err(failed);
            }
            Sink::Plain(file) => file,
            Sink::Gzip(sink) => sink.finish().map_err(failed)?,
            Sink::Bzip2(sink) => sink.finish().map_err(failed)?,
        };
        file.finish()
    }
}
