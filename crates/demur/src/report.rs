use std::path::{Path, PathBuf};

use demur_core::{Argument, Hint, Observer, message};
use demur_data::files::Publication;
use demur_report::tables::RunRecord;
use demur_report::{Figures, Report, Width};
use serde::Serialize;

use crate::Error;
use crate::context::Context;

/// The report's part of a run's folder.
const PART: &str = "report";

/// Where [`report`] writes, and what it draws.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// The folder to write into; by default the run's own, or `results/combined` for several.
    pub out: Option<PathBuf>,
    /// The kinds of figure.
    pub figures: Figures,
    /// Their width, in place of the config's.
    pub width: Option<Width>,
    /// The learner or rule that the others are tested against, in place of the config's.
    pub control: Option<String>,
}

/// A report that has been written.
#[derive(Clone, Debug, Serialize)]
pub struct Reported {
    /// The folder that has it.
    pub folder: PathBuf,
    /// What a reader must know before the findings: failed jobs, skipped or synthetic data, and the like.
    pub notices: Vec<String>,
    /// The results in a few sentences.
    pub findings: Vec<String>,
    /// The figures, the tables and `report.html`, by their paths within the folder.
    pub files: Vec<String>,
    /// What the user should be told about the writing.
    pub warnings: Vec<String>,
}

/// Draws the figures and the page from the tables of one finished run, or of several.
pub fn report(
    runs: &[impl AsRef<Path>],
    options: &ReportOptions,
    observer: &dyn Observer,
) -> Result<Reported, Error> {
    let runs: Vec<&Path> = runs.iter().map(AsRef::as_ref).collect();
    // Before the folder to write into is made.
    if let Some(missing) = runs.iter().find(|folder| !folder.is_dir()) {
        let fault = message!["it is no folder; name one that ", Hint::Workflow("run"), " wrote"];
        return Err(Error::file(missing, fault));
    }
    let folder = match (&options.out, &runs[..]) {
        (Some(out), _) => out.clone(),
        (None, []) => {
            return Err(Error::usage("there is nothing to report on: name the folder of at least one run"));
        }
        (None, [only]) => only.to_path_buf(),
        (None, _) => Path::new("results").join("combined"),
    };
    refuse_other_run(&folder, &runs)?;
    let context = Context::new(observer);
    context.step("drawing", 0.0)?;

    // Begun first, so that no other run replaces the tables while they are read.
    let mut publication = Publication::begin(&folder, PART)?;
    let ReportOptions { figures, width, control, .. } = options.clone();
    let Report { notices, findings, files } =
        Report::from_folders(runs, &demur_report::Options { figures, width, control })?;
    for file in &files {
        publication.add(&file.path, &file.bytes)?;
    }
    context.step("drawing", 1.0)?;
    context.warn_all(publication.commit()?);
    let files = files.into_iter().map(|file| file.path).collect();
    Ok(Reported { folder, notices, findings, files, warnings: context.warnings() })
}

/// A run's folder has the report of its own tables, and of no others.
fn refuse_other_run(folder: &Path, runs: &[&Path]) -> Result<(), Error> {
    let record = |folder: &Path| folder.join(RunRecord::FILE);
    let is_own = matches!(runs, [only] if demur_data::files::is_same_file(&record(only), &record(folder)));
    if is_own || !record(folder).exists() {
        return Ok(());
    }
    let fault = " is the folder of a run, whose own report this one would replace; choose another with ";
    Err(Error::Usage(message![folder.display(), fault, Argument::Out]))
}

/// Removes the report that demur wrote into `folder`, if there is one.
pub(crate) fn withdraw(folder: &Path, observer: &dyn Observer) -> Result<(), Error> {
    observer.warn(&Publication::begin(folder, PART)?.commit()?);
    Ok(())
}
