//! `demur data`: the catalogue, and synthetic data.

use std::path::PathBuf;

use demur_core::Observer;
use demur_data::{Synthetic, catalogue};
use indicatif::HumanBytes;

use super::{FolderFlag, convert};
use crate::cli::console;
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;

/// List, download or make up data sets
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demur data list\n  demur data fetch emotions scene\n  \
                        demur data synth -o big.arff --rows 100000")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the benchmark sets, and which of them are on this machine
    #[command(after_help = "Example:\n  demur data list --data-dir ~/datasets")]
    List(FolderFlag),

    /// Download benchmark sets, or check those that are here
    ///
    /// A set is also downloaded on its first use. HTTPS_PROXY and NO_PROXY are honoured, DEMUR_MIRROR names
    /// another server, and DEMUR_OFFLINE=1 forbids downloads.
    #[command(after_help = "Example:\n  demur data fetch emotions scene")]
    Fetch {
        /// Names from demur data list, or all
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,

        #[command(flatten)]
        folder: FolderFlag,
    },

    /// Write synthetic data of any shape, with dependent labels of mixed difficulty
    ///
    /// With the default shape and seed, it is the built-in demo.
    #[command(
        after_help = "Example:\n  demur data synth -o big.arff --rows 43907 --features 120 --labels 101"
    )]
    Synth(Recipe),
}

#[derive(clap::Args)]
struct Recipe {
    /// The file to write: .arff, .csv, .tsv, .parquet or .svm, or - for CSV on standard output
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

    /// About how many labels are relevant in a row [default: a third of them, at most 4]
    #[arg(long, value_name = "N")]
    cardinality: Option<f64>,

    /// Write support tickets instead, with the columns id, text and tags
    #[arg(long, conflicts_with_all = ["features", "labels", "density", "cardinality"])]
    tickets: bool,

    /// The same seed gives the same data
    #[arg(long, value_name = "N", default_value_t = Synthetic::default().seed)]
    seed: u64,
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    match arguments.command {
        Command::List(folder) => list(&folder),
        Command::Fetch { names, folder } => fetch(&names, &folder, watcher),
        Command::Synth(recipe) => synth(&recipe, watcher),
    }
}

fn list(folder: &FolderFlag) -> Result<()> {
    let (folder, demo) = (folder.folder(), Synthetic::default());
    let row = |name: &str, status: &str, credit: &str, shape: [usize; 3], size: String| {
        let texts = [name, status, credit].map(String::from);
        texts.into_iter().chain(shape.map(|count| count.to_string())).chain([size]).collect()
    };
    let mut rows = vec![
        ["name", "here", "credit", "rows", "features", "labels", "size"].map(String::from).to_vec(),
        row("demo", "yes", "synthetic, built in", [demo.rows, demo.features, demo.labels], String::new()),
    ];
    rows.extend(catalogue().iter().map(|set| {
        let status = if folder.has(set.name) { "yes" } else { "no" };
        row(
            set.name,
            status,
            set.citation,
            [set.rows, set.features, set.labels],
            set.bytes().map(|bytes| HumanBytes(bytes).to_string()).unwrap_or_default(),
        )
    }));
    console::print(console::table(&rows, 3))?;
    console::note(format_args!(
        "\nThe data folder is {}. A set is downloaded on its first use.",
        folder.path().display()
    ));
    Ok(())
}

fn fetch(names: &[String], folder: &FolderFlag, watcher: &Watcher) -> Result<()> {
    let folder = folder.folder();
    let mut names: Vec<_> = names.iter().map(String::as_str).collect();
    if names.contains(&"all") {
        names = catalogue().iter().map(|set| set.name).collect();
    }
    names.iter().try_for_each(|name| folder.check(name))?;
    let mut failures = Vec::new();
    for name in names {
        let fetched = folder.fetch(name, watcher);
        watcher.finish();
        match fetched {
            Ok(path) => console::print(path.display())?,
            Err(error) => failures.push(watcher.word(&error.message())),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(Failure::failed(failures.join("\nerror: "))) }
}

fn synth(recipe: &Recipe, watcher: &Watcher) -> Result<()> {
    if recipe.tickets {
        let warnings = demur_data::write_synthetic_tickets(&recipe.output, recipe.rows, recipe.seed)?;
        (watcher as &dyn Observer).warn(&warnings);
        return Ok(());
    }
    convert::check_format(&recipe.output)?;
    let mut synthetic = Synthetic::default();
    (synthetic.rows, synthetic.features, synthetic.labels) = (recipe.rows, recipe.features, recipe.labels);
    (synthetic.density, synthetic.cardinality, synthetic.seed) =
        (recipe.density, recipe.cardinality, recipe.seed);
    convert::save(
        &synthetic.generate().map_err(|error| Failure::usage(error.message()))?,
        &recipe.output,
        &Default::default(),
        watcher,
    )
}
