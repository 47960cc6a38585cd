//! The commands that work on a config or on a run's folder.

use std::path::{Path, PathBuf};

use crate::cli::flags::FolderFlag;
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::experiment::slurm::submit;
use crate::experiment::{Experiment, write_splits};
use crate::words::counted;
use crate::{Config, Error, Plan, ReportOptions, RunOptions, Shard, Width};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write a commented config for an experiment, ready to run
    #[command(after_help = "Example:\n  demur init && demur run demur.toml")]
    Init {
        /// The file to write, which must not exist yet
        #[arg(default_value = "demur.toml")]
        file: PathBuf,
    },

    /// Run an experiment: cross-validate learners, score every loss and cost, and write a report
    ///
    /// Each finished job is kept in the run's folder. Running again resumes, and a new loss, penalty or cost trains
    /// nothing.
    #[command(after_help = "Examples:\n  demur run demur.toml\n  demur run sweep.toml --out sweep --dry-run")]
    Run {
        #[command(flatten)]
        flags: RunFlags,

        /// Only list the jobs, and say which are done
        #[arg(long)]
        dry_run: bool,

        /// Train only the I-th of N parts of the jobs, counting from 1. A later run without this flag scores them all
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
    },

    /// Make the figures and the report again, from the tables of one run or several
    #[command(after_help = "Examples:
  demur report results/demur --width 3.3in --control br+lr
  demur report results/linear results/kernels --out results/both")]
    Report {
        /// The folders of finished runs
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,

        /// Where to write [default: the run's own folder, or results/combined for several]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,

        /// The figures' width, such as 3.3in, 8cm, 80mm or 240pt [default: the config's, or 6.5in]
        #[arg(long, value_name = "LENGTH")]
        width: Option<Width>,

        /// The learner or rule that the others are tested against [default: the config's]
        #[arg(long, value_name = "NAME")]
        control: Option<String>,
    },

    /// Write an experiment's folds, to train your own model on
    ///
    /// The columns are dataset, row, repeat, fold and the identifiers; numbers count from 0. With label noise, each
    /// fold lists all rows, with noise, rate, beta, part (train or test) and the labels to train on.
    #[command(after_help = "Example:\n  demur split demur.toml -o folds.csv")]
    Split {
        /// The experiment's TOML file
        config: PathBuf,

        /// Write to this file, as .csv, .tsv or .parquet; - is CSV on standard output
        #[arg(short, long, value_name = "FILE", default_value = "-")]
        output: PathBuf,

        #[command(flatten)]
        folder: FolderFlag,
    },

    Slurm(Slurm),
}

#[derive(clap::Args)]
pub(crate) struct RunFlags {
    /// The experiment's TOML file; `demur init` writes one
    config: PathBuf,

    /// The run's folder [default: results/NAME for NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    folder: FolderFlag,
}

impl RunFlags {
    fn read(self) -> Result<(Config, RunOptions)> {
        let options = RunOptions::new().data_dir(self.folder.folder().path());
        Ok((Config::read(self.config)?, self.out.into_iter().fold(options, RunOptions::out)))
    }
}

impl Command {
    pub(super) fn run(self, program: &[String], watcher: &Watcher) -> Result {
        match self {
            Self::Init { file } => init(&file, watcher),
            Self::Run { flags, dry_run, shard } => run(flags, dry_run, shard, watcher),
            Self::Report { folders, out, width, control } => {
                let options = ReportOptions { out, width, control, ..Default::default() };
                let reported = crate::report(&folders, &options, watcher)?;
                reported.notices.iter().for_each(|notice| note(notice, watcher));
                watcher.print(text::run::files(&reported))
            }
            Self::Split { config, output, folder } => {
                let (config, options) = RunFlags { config, out: None, folder }.read()?;
                write_splits(&config, &options, &output, watcher)
            }
            Self::Slurm(command) => command.run(program, watcher),
        }
    }
}

/// Something that limits a report's findings.
fn note(notice: &str, watcher: &Watcher) {
    watcher.note(format_args!("note: {}", notice.replace('\u{a0}', " ")));
}

fn init(file: &Path, watcher: &Watcher) -> Result {
    let name = file.display();
    if file.symlink_metadata().is_ok() {
        let advice = "move it away, or give another name, as in `demur init other.toml`";
        return Err(Error::invalid(format!("{name} exists; {advice}")));
    }
    demur_data::files::write_atomic(file, Config::STARTER)?;
    watcher.note(format_args!("Wrote {name}. Run it with: demur run {name}"));
    Ok(())
}

fn run(flags: RunFlags, dry_run: bool, shard: Option<Shard>, watcher: &Watcher) -> Result {
    let (config, options) = flags.read()?;
    if dry_run {
        return list(&crate::plan(config, shard.unwrap_or(Shard::ALL), &options, watcher)?, watcher);
    }
    let failures = if let Some(shard) = shard {
        crate::run_shard(config, shard, &options, watcher)?.failures.len()
    } else {
        let run = crate::run(config, &options, watcher)?;
        let notices = run.report.notices.iter().filter(|notice| !run.warnings.contains(notice));
        notices.for_each(|notice| note(notice, watcher));
        watcher.print(text::run::tables(&run) + &text::run::files(&run.report))?;
        run.failures.len()
    };
    if failures > 0 {
        let advice = "fix the cause and run again, which trains only what is missing";
        let jobs = counted(failures, "job");
        return Err(Error::invalid(format!(
            "{jobs} failed, so the tables leave those settings out; {advice}"
        )));
    }
    Ok(())
}

fn list(Plan { folder, jobs, .. }: &Plan, watcher: &Watcher) -> Result {
    for job in jobs {
        let status = if job.done { "done " } else { "to do" };
        watcher.print(format_args!("{status}  {}", job.name.replace(char::is_control, " ")))?;
    }
    let done = jobs.iter().filter(|job| job.done).count();
    let (all, pending) = (counted(jobs.len(), "job"), jobs.len() - done);
    watcher.note(format_args!("{all}: {done} in the store of {}, {pending} to train", folder.display()));
    Ok(())
}

/// Write a Slurm job array for an experiment, and a job that gathers its results
///
/// The scripts and their logs go to slurm/ in the run's folder. Every node must see this demur, the config, the data
/// and that folder under the same paths. Data sets are downloaded now, so the nodes need no network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur slurm sweep.toml --shards 40 --cpus 4 --time 2:00:00 --submit")]
pub(crate) struct Slurm {
    #[command(flatten)]
    flags: RunFlags,

    /// Submit the jobs too
    #[arg(long)]
    submit: bool,

    /// The number of tasks in the array [default: one for each job, up to 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    shards: Option<u32>,

    /// The cores of each task
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    cpus: u16,

    /// Each task's time limit, such as 90 or 2:00:00
    #[arg(long)]
    time: Option<String>,

    /// Each task's memory, such as 8G
    #[arg(long, value_name = "SIZE")]
    mem: Option<String>,

    /// The Slurm partition to run in
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,

    /// Any other argument of sbatch, such as --sbatch=--account=lab or --sbatch=--array=1-6%2; may be repeated
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl Slurm {
    fn run(self, program: &[String], watcher: &Watcher) -> Result {
        let (config, options) = self.flags.read()?;
        let experiment = Experiment::plan(config, Shard::ALL, &options, watcher)?;
        let named = [("time", self.time), ("mem", self.mem), ("partition", self.partition)];
        let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        let sbatch: Vec<_> = named.chain(self.sbatch).collect();
        let shards = self.shards.map(|shards| shards as usize);
        let (script, shards) = experiment.write_slurm(program, shards, self.cpus, &sbatch, watcher)?;
        if self.submit {
            return watcher.print(submit(&script)?);
        }
        let script = script.display();
        watcher.print(format_args!("Wrote an array of size {shards}. Submit it with: sh {script}"))
    }
}
