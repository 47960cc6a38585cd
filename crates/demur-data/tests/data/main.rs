//! Files as people have them, read and written through the public API.

mod arff;
mod bulk;
mod cases;
mod columns;
mod files;
mod folder;
mod json;
mod label_files;
mod libsvm;
mod limits;
mod long;
mod mangled;
mod memory;
mod npy;
mod parquet;
mod real;
mod round_trip;
mod saved_again;
mod score_lists;
mod streaming;
mod summary;
mod support;
mod workbook;
mod writing;
