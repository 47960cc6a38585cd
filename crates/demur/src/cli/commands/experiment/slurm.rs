use super::flags::RunFlags;
use crate::cli::console;
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;
use crate::experiment::slurm::{SlurmOptions, submit};
use crate::experiment::{Experiment, Shard};

/// Write a Slurm job array for an experiment, and a job that gathers its results
///
/// The scripts and their logs go to slurm/ in the run's folder. Every node must see this demur, the config, the data
/// and that folder under the same paths. Data sets are downloaded now, so the nodes need no network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur slurm sweep.toml --shards 40 --cpus 4 --time 2:00:00 --submit")]
pub(crate) struct Arguments {
    #[command(flatten)]
    run: RunFlags,

    /// Submit the jobs too
    #[arg(long)]
    submit: bool,

    /// The tasks of the array [default: one for each job, up to 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Slurm")]
    shards: Option<u32>,

    /// The cores of each task [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), help_heading = "Slurm")]
    cpus: Option<u16>,

    /// Each task's time limit, such as 90 or 2:00:00
    #[arg(long, help_heading = "Slurm")]
    time: Option<String>,

    /// Each task's memory, such as 8G
    #[arg(long, value_name = "SIZE", help_heading = "Slurm")]
    mem: Option<String>,

    /// The partition
    #[arg(long, value_name = "NAME", help_heading = "Slurm")]
    partition: Option<String>,

    /// Any further argument of sbatch, such as --sbatch=--account=lab or --sbatch=--array=1-6%2; may be repeated
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true, help_heading = "Slurm")]
    sbatch: Vec<String>,
}

pub(super) fn run(arguments: Arguments, program: &[String], watcher: &Watcher) -> Result<()> {
    let experiment =
        Experiment::plan(arguments.run.config()?, Shard::ALL, &arguments.run.options(), watcher)?;
    watcher.finish();
    let named = [("time", arguments.time), ("mem", arguments.mem), ("partition", arguments.partition)];
    let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    let options = SlurmOptions {
        shards: arguments.shards.map(|shards| shards as usize),
        cpus: arguments.cpus.unwrap_or(1),
        sbatch: named.chain(arguments.sbatch).collect(),
    };

    let (program, first_arguments) = match program.split_first() {
        Some((program, arguments)) => (program.into(), arguments),
        None => {
            let lost = |error| Failure::failed(format!("cannot find demur's own path: {error}"));
            (std::env::current_exe().map_err(lost)?, program)
        }
    };
    let (script, shards) = experiment.write_slurm(&program, first_arguments, &options, watcher)?;
    let outcome = if arguments.submit {
        submit(&script)?
    } else {
        format!("Wrote an array of size {shards}. Submit it with: sh {}", script.display())
    };
    console::print(outcome)
}
