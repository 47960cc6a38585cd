use std::path::{Path, PathBuf};

use demur_files::Publication;
use demur_report::{Figures, Options, Report};

use crate::console;
use crate::progress::Progress;

const PART: &str = "report";

/// Draw the figures and the report again, from one run's tables or from several
#[derive(clap::Args)]
#[command(after_help = "Example:
  demur report results/demur
  demur report results/linear results/kernels --out results/both")]
pub(crate) struct Arguments {
    /// The folders of finished runs
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// Where to write [default: the run's own folder, or results/combined for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(Arguments { folders, out }: Arguments) -> anyhow::Result<()> {
    if let Some(missing) = folders.iter().find(|folder| !folder.is_dir()) {
        anyhow::bail!("{} is no folder; give one that `demur run` wrote", missing.display());
    }
    let out = match (out, &folders[..]) {
        (Some(out), _) => out,
        (None, [only]) => only.clone(),
        (None, _) => Path::new("results").join("combined"),
    };
    let progress = Progress::default();
    progress.set("drawing", 0.0);
    let files = publish(&folders, &out, Figures::All, &progress)?;
    progress.finish();
    Ok(console::print(files)?)
}

/// Writes the report on these runs into `out`, and says where its files are.
pub(super) fn publish(
    folders: &[impl AsRef<Path>],
    out: &Path,
    figures: Figures,
    progress: &Progress,
) -> anyhow::Result<String> {
    // Begun first, so that no other run replaces the tables while they are read.
    let mut publication = Publication::begin(out, PART)?;
    let report = Report::from_folders(folders, &Options::default().figures(figures))?;
    report.files.iter().try_for_each(|file| publication.add(&file.path, &file.bytes))?;
    commit(publication, progress)?;

    let places = [
        ("Report", "report.html"),
        ("Figures", "figures"),
        ("Table", "summary.csv"),
        ("Table", "credal.csv"),
    ];
    let has =
        |name: &str| name != "figures" || report.files.iter().any(|file| file.path.starts_with("figures/"));
    let present = places.into_iter().filter(|(_, name)| has(name) && out.join(name).exists());
    let rows: Vec<_> =
        present.map(|(what, name)| vec![format!("{what}:"), out.join(name).display().to_string()]).collect();
    Ok(console::table(&rows, 2))
}

/// Removes the report that demur wrote into `out`, if there is one.
pub(super) fn withdraw(out: &Path, progress: &Progress) -> anyhow::Result<()> {
    commit(Publication::begin(out, PART)?, progress)
}

fn commit(publication: Publication, progress: &Progress) -> anyhow::Result<()> {
    publication
        .commit()?
        .iter()
        .for_each(|warning| progress.note(format_args!("warning: {}", warning.message.plain())));
    Ok(())
}
