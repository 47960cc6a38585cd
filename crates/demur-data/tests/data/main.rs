//! Files as people have them, read and written through the public API.

mod cases;
mod columns;
mod files;
mod folder;
mod frame;
mod libsvm;
mod limits;
mod mangled;
mod parquet;
mod real;
mod round_trip;
mod saved_again;
mod streaming;
mod summary;
mod support;
mod writing;
