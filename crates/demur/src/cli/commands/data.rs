//! The commands that work on data sets: `inspect`, `convert` and `data`.

use std::path::{Path, PathBuf};

use demur_data::{DataFolder, Dataset, SaveOptions, Summary, Synthetic, catalogue};

use crate::cli::flags::{FolderFlag, TableFlags, show_feature_flags};
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::words::counted;
use crate::{Error, Observer};

/// Describe a data set, and warn about what will hurt training
#[derive(clap::Args)]
#[command(mut_args = show_feature_flags)]
#[command(after_help = "Examples:\n  demur inspect demo\n  demur inspect tickets.csv --labels last:5 --json")]
pub(crate) struct Inspect {
    /// A file (CSV, Parquet, JSON Lines, ARFF, LIBSVM, xlsx or npy), a data set's name, or - for standard input
    data: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Warn about labels that are too rare for this many folds
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    table: TableFlags,
}

/// The summary, with its warnings worded for the command line.
#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    warnings: Vec<String>,
}

impl Inspect {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let dataset = self.folder.folder().load(&self.data, &self.table.options(None).data, watcher)?;
        let summary = &dataset.summary(self.folds as usize);
        let warnings = summary.warnings.iter().map(|warning| watcher.word(&warning.message)).collect();
        let described = |_: &_| text::data::inspected(summary, dataset.test_start);
        watcher.print_as(self.json, &Json { summary, warnings }, described)?;
        (watcher as &dyn Observer).warn(&summary.warnings);
        Ok(())
    }
}

/// Write a data set in another format
///
/// The extension of OUT names the format: .csv, .tsv, .parquet, .jsonl, .xlsx, .svm (LIBSVM) or .arff (with a MULAN
/// XML file beside it). Add .gz or .bz2 to compress it. demur reports whatever the format cannot hold.
#[derive(clap::Args)]
#[command(mut_args = show_feature_flags)]
#[command(after_help = "Example:\n  demur convert tickets.csv tickets.arff --labels last:5 --id ticket")]
pub(crate) struct Convert {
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
    table: TableFlags,
}

impl Convert {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        check_format(&self.out)?;
        demur_data::files::refuse_overwrite(&self.out, [&self.data])?;
        let dataset = self.table.options(self.folder.data_dir).load(&self.data, watcher)?;
        demur_data::files::refuse_overwrite(&self.out, dataset.files())?;
        let dialect = dataset.dialect().filter(|_| self.same_dialect).unwrap_or_default();
        save(&dataset, &self.out, &SaveOptions { dialect, no_header: self.no_header }, watcher)
    }
}

/// Refuses a name without a format before any work is done.
fn check_format(out: &Path) -> Result {
    Dataset::files_to_save(out).map(drop).map_err(|error| Error::usage(error.to_string()))
}

fn save(dataset: &Dataset, out: &Path, options: &SaveOptions, watcher: &Watcher) -> Result {
    watcher.clear();
    let notes = dataset.save(out, options)?;
    watcher.note(format_args!(
        "Wrote {}, {} and {} to {}",
        counted(dataset.rows(), if dataset.synthetic { "synthetic row" } else { "row" }),
        counted(dataset.features.columns().len(), "feature"),
        counted(dataset.labels.count(), "label"),
        if out == "-" { Path::new("standard output") } else { out }.display()
    ));
    notes.iter().for_each(|note| watcher.note(format_args!("note: {}", watcher.word(&note.message))));
    Ok(())
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the benchmark sets, and say which are on this machine
    #[command(after_help = "Example:\n  demur data list --data-dir ~/datasets")]
    List(FolderFlag),

    /// Download benchmark sets, or verify those that are already here
    ///
    /// A set is also downloaded on its first use. HTTPS_PROXY and NO_PROXY are honoured, DEMUR_MIRROR names
    /// another server, and DEMUR_OFFLINE=1 forbids downloads.
    #[command(after_help = "Example:\n  demur data fetch emotions scene")]
    Fetch {
        /// Names from `demur data list`, or all
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,

        #[command(flatten)]
        folder: FolderFlag,
    },

    Synth(Synth),
}

impl Command {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        match self {
            Self::List(folder) => {
                let folder = folder.folder();
                watcher.print(text::data::catalogue(&folder))?;
                let path = folder.path().display();
                watcher
                    .note(format_args!("\nThe data folder is {path}. A set is downloaded on its first use."));
                Ok(())
            }
            Self::Fetch { names, folder } => fetch(names, &folder.folder(), watcher),
            Self::Synth(command) => command.run(watcher),
        }
    }
}

fn fetch(mut names: Vec<String>, folder: &DataFolder, watcher: &Watcher) -> Result {
    if names.iter().any(|name| name == "all") {
        names = catalogue().iter().map(|set| set.name.into()).collect();
    }
    names.iter().try_for_each(|name| folder.check(name))?;
    let mut failures = Vec::new();
    for name in &names {
        match folder.fetch(name, watcher) {
            Ok(path) => watcher.print(path.display())?,
            Err(error) => failures.push(watcher.word(&error.message())),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::invalid(failures.join("\nerror: "))) }
}

/// Write synthetic data of any shape, with dependent labels of mixed difficulty
///
/// The default shape and seed give the built-in data set demo.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur data synth -o big.arff --rows 43907 --features 120 --labels 101")]
pub(crate) struct Synth {
    /// The file to write, in any format of `demur convert`; - is CSV on standard output
    #[arg(short, long, visible_alias = "out", value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// The number of rows
    #[arg(long, value_name = "N", default_value_t = Synthetic::default().rows)]
    rows: usize,

    /// The number of features
    #[arg(long, value_name = "N", default_value_t = Synthetic::default().features)]
    features: usize,

    /// The number of labels
    #[arg(long, value_name = "N", default_value_t = Synthetic::default().labels)]
    labels: usize,

    /// The share of features that are not 0; below 1, the data is sparse
    #[arg(long, value_name = "SHARE", default_value_t = Synthetic::default().density)]
    density: f64,

    /// About how many labels apply to a row [default: a third of them, at most 4]
    #[arg(long, value_name = "N")]
    cardinality: Option<f64>,

    /// Write support tickets instead, with the columns id, text and tags
    #[arg(long, conflicts_with_all = ["features", "labels", "density", "cardinality"])]
    tickets: bool,

    /// The random seed
    #[arg(long, value_name = "N", default_value_t = Synthetic::default().seed)]
    seed: u64,
}

impl Synth {
    fn run(self, watcher: &Watcher) -> Result {
        let Self { output, rows, features, labels, density, cardinality, tickets, seed } = self;
        if tickets {
            (watcher as &dyn Observer).warn(&demur_data::write_synthetic_tickets(&output, rows, seed)?);
            return Ok(());
        }
        check_format(&output)?;
        let dataset = Synthetic { rows, features, labels, density, cardinality, seed }.generate();
        let dataset = dataset.map_err(|error| Error::usage(error.message()))?;
        save(&dataset, &output, &SaveOptions::default(), watcher)
    }
}
