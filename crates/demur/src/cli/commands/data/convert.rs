use std::path::{Path, PathBuf};

use demur_data::{Dataset, SaveOptions};

use super::{DataFlags, FolderFlag};
use crate::cli::console::{self, counted};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;

/// Write a data set in another format
///
/// The extension of OUT names the format: .arff (with a MULAN XML file beside it), .csv, .tsv, .parquet, .jsonl,
/// .xlsx or .svm (LIBSVM). Add .gz or .bz2 to compress it. What the format cannot hold is reported.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demur convert demo demo.csv\n  \
                        demur convert tickets.csv tickets.arff --labels last:5 --id ticket")]
pub(crate) struct Arguments {
    /// A file, a data set's name, or - for standard input
    data: PathBuf,

    /// The file to write, or - for CSV on standard output
    out: PathBuf,

    /// Write CSV with the input's delimiter and decimal mark
    #[arg(long)]
    same_dialect: bool,

    /// Never start LIBSVM with the line "rows features labels", which scikit-learn cannot read
    #[arg(long)]
    no_header: bool,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    flags: DataFlags,
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    let Arguments { data, out, same_dialect, no_header, folder, flags } = arguments;
    check_format(&out)?;
    demur_data::files::refuse_overwrite(&out, [&data])?;
    let dataset = folder.read_options(&flags).load(&data, watcher)?;
    demur_data::files::refuse_overwrite(&out, dataset.files())?;
    let dialect = dataset.dialect().filter(|_| same_dialect).unwrap_or_default();
    save(&dataset, &out, &SaveOptions { dialect, no_header }, watcher)
}

/// Refuses a name without a format before any work is done.
pub(super) fn check_format(out: &Path) -> Result<()> {
    Dataset::files_to_save(out).map(drop).map_err(|error| Failure::usage(error.to_string()))
}

pub(super) fn save(dataset: &Dataset, out: &Path, options: &SaveOptions, watcher: &Watcher) -> Result<()> {
    watcher.finish();
    let notes = dataset.save(out, options)?;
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
