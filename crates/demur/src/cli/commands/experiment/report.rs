use std::path::PathBuf;

use crate::{ReportOptions, Reported, Width};

use crate::cli::console;
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

/// Draw the figures and the report again, from one run's tables or from several
#[derive(clap::Args)]
#[command(after_help = "Example:
  demur report results/demur
  demur report results/demur --width 3.3in --control br+lr
  demur report results/linear results/kernels --out results/both")]
pub(crate) struct Arguments {
    /// The folders of finished runs
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// Where to write [default: the run's own folder, or results/combined for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// The figures' width, in in, cm, mm or pt [default: the config's, or 6.5in]
    #[arg(long, value_name = "LENGTH")]
    width: Option<Width>,

    /// The learner or rule that the others are tested against [default: the config's]
    #[arg(long, value_name = "NAME")]
    control: Option<String>,
}

pub(super) fn run(Arguments { folders, out, width, control }: Arguments, watcher: &Watcher) -> Result<()> {
    let options = ReportOptions { out, width, control, ..Default::default() };
    let reported = crate::report(&folders, &options, watcher)?;
    watcher.finish();
    for notice in &reported.notices {
        console::note(format_args!("note: {}", notice.replace('\u{a0}', " ")));
    }
    console::print(places(&reported))
}

/// Where the report, its figures and the main tables are.
pub(super) fn places(Reported { folder, files, .. }: &Reported) -> String {
    let mut places = vec![("Report:", "report.html")];
    if files.iter().any(|file| file.starts_with("figures/")) {
        places.push(("Figures:", "figures"));
    }
    for table in ["summary.csv", "credal.csv"] {
        if folder.join(table).exists() {
            places.push(("Table:", table));
        }
    }
    let line = |(what, name): (&str, &str)| vec![what.to_owned(), folder.join(name).display().to_string()];
    console::table(&places.into_iter().map(line).collect::<Vec<_>>(), 2)
}
