use std::path::{Path, PathBuf};

use demur_data::{Dataset, Format};

use super::{DataFlags, FolderFlag};
use crate::console::{self, counted};
use crate::failure::{Failure, Result};
use crate::watcher::Watcher;

/// Write a data set in another format
///
/// The extension of OUT names the format: .arff (with a MULAN XML file beside it), .csv, .tsv, .parquet or
/// .svm (LIBSVM). Add .gz or .bz2 to compress it. What the format cannot hold is reported.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demur convert demo demo.csv\n  \
                        demur convert tickets.csv tickets.arff --labels last:5 --id ticket")]
pub(crate) struct Arguments {
    /// A file, a data set's name, or - for standard input
    data: PathBuf,

    /// The file to write, or - for CSV on standard output
    out: PathBuf,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    flags: DataFlags,
}

pub(super) fn run(Arguments { data, out, folder, flags }: Arguments, watcher: &Watcher) -> Result<()> {
    check_format(&out)?;
    demur_files::refuse_overwrite(&out, [&data])?;
    save(&folder.read_options(&flags).load(&data, watcher)?, &out, watcher)
}

/// Refuses a name without a format before any work is done.
pub(super) fn check_format(out: &Path) -> Result<()> {
    if out == Path::new("-") || Format::of(out).is_some() {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "{} names no format; end it with .arff, .csv, .tsv, .parquet or .svm",
        out.display()
    )))
}

pub(super) fn save(dataset: &Dataset, out: &Path, watcher: &Watcher) -> Result<()> {
    watcher.finish();
    let notes = dataset.export(out)?;
    let place = if out == Path::new("-") { Path::new("standard output") } else { out };
    console::note(format_args!(
        "Wrote {}, {} and {} to {}",
        counted(dataset.rows(), if dataset.synthetic { "synthetic row" } else { "row" }),
        counted(dataset.features.columns().len(), "feature"),
        counted(dataset.labels.count(), "label"),
        place.display()
    ));
    notes.iter().for_each(|note| console::note(format_args!("note: {}", watcher.word(&note.message))));
    Ok(())
}
