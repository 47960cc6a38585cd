//! A run as a Slurm job array, and a job that gathers its results.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use demur_core::Observer;
use demur_data::files::Publication;

use crate::Error;
use crate::experiment::Experiment;

const DEFAULT_SHARDS: usize = 100;

impl Experiment {
    /// Writes the scripts to `slurm/` in the run's folder. Gives the script that submits both jobs, and the number of
    /// shards. `program` is what the scripts call, with its first arguments; if empty, the running executable.
    ///
    /// `sbatch` has further arguments of both calls, such as `--time=2:00:00`. An `--array` goes to the array alone. It
    /// picks shards, counted from 1, and its highest number is the default of `shards`.
    pub(crate) fn write_slurm(
        &self,
        program: &[String],
        shards: Option<usize>,
        cpus: u16,
        sbatch: &[String],
        observer: &dyn Observer,
    ) -> Result<(PathBuf, usize), Error> {
        let (array, further) = take_array(sbatch)?;
        let (shards, array) = self.size_array(shards, array)?;
        let array = quote(&format!("--array={array}"));
        let further: String = further.iter().map(|argument| format!(" {}", quote(argument))).collect();
        let lost = |error| Error::invalid(format!("cannot find demur's own path: {error}"));
        let mut command = match program.first() {
            Some(path) => quote_path(Path::new(path))?,
            None => quote_path(&std::env::current_exe().map_err(lost)?)?,
        };
        command.extend(program.iter().skip(1).map(|word| format!(" {}", quote(word))));
        let config = quote_path(&self.config.path)?;
        let out = quote_path(&self.out)?;
        let data = quote_path(self.loader.folder.path())?;
        let scripts = quote_path(&self.out.join("slurm"))?;

        // Of two like arguments sbatch takes the last, so the user's follow the defaults.
        let common = format!("--parsable --ntasks=1 --cpus-per-task={cpus}");
        let submit = format!(
            r#"#!/bin/sh
# Submits the job array, and a job that runs when the array has ended.
set -eu
cd {scripts}
# Within another job these describe that one, and sbatch would hand them on.
unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_CPUS_PER_TASK SBATCH_ARRAY_INX
answer=$(sbatch {common} --job-name=demur-train --output=train-%A-%a.log{further} {array} train.sh)
# Where there are several clusters, the one that took the array follows a semicolon. Its number holds only there.
array=${{answer%%;*}}
cluster=${{answer#"$array"}}
cluster=${{cluster#;}}
submitted="Submitted the array $array${{cluster:+ to the cluster $cluster}}"
if ! gather=$(sbatch {common} --job-name=demur-gather --output=gather-%j.log{further} \
    ${{cluster:+"--clusters=$cluster"}} --dependency="afterany:$array" gather.sh); then
    echo "$submitted, but no job to gather its results; run gather.sh when the array has ended." >&2
    exit 1
fi
echo "$submitted, and the job ${{gather%%;*}} that gathers its results."
"#
        );
        let run = format!(
            r#"{command} run {config} --out {out} --data-dir {data} --threads "${{SLURM_CPUS_PER_TASK:-{cpus}}}""#
        );
        let train =
            format!("#!/bin/sh\n# Trains one shard.\nexec {run} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\"\n");
        // A plain run holds every data set that has a job to train, and a shard only one at a time.
        let catch_up =
            if self.config.datasets.len() > 1 { format!("{run} --shard 1/1\n") } else { String::new() };
        let gather = format!(
            "#!/bin/sh\n# Trains what the array left undone, then scores and reports.\n{catch_up}exec {run}\n"
        );

        let mut publication = Publication::begin(&self.out, "slurm")?;
        for (name, script) in [("submit", submit), ("train", train), ("gather", gather)] {
            publication.add(&format!("slurm/{name}.sh"), script.as_bytes())?;
        }
        observer.warn(&publication.commit()?);
        Ok((self.out.join("slurm/submit.sh"), shards))
    }

    /// The number of shards, and the value of sbatch's `--array`.
    fn size_array(&self, shards: Option<usize>, array: Option<&str>) -> Result<(usize, String), Error> {
        let array = array.unwrap_or_default();
        // What follows a percent sign limits how many tasks run at once.
        let (tasks, throttle) = array.split_at(array.find('%').unwrap_or(array.len()));
        if tasks.is_empty() {
            let shards = shards.unwrap_or(DEFAULT_SHARDS).clamp(1, self.jobs.len().max(1));
            return Ok((shards, format!("1-{shards}{throttle}")));
        }
        let wrong = |why: &str| Error::invalid(format!("sbatch's --array={array} {why}"));
        let highest = highest_task(tasks)
            .ok_or_else(|| wrong("must name shards, which count from 1, as in 1-6%2 or 3,7"))?;
        let shards = shards.unwrap_or(highest);
        if highest > shards {
            return Err(wrong(&format!("goes past the last of the {shards} shards")));
        }
        Ok((shards, array.to_owned()))
    }
}

/// Parts the value of `--array` or `-a`, in any of the ways that sbatch takes it, from the other arguments.
fn take_array(arguments: &[String]) -> Result<(Option<&str>, Vec<&str>), Error> {
    let (mut array, mut others) = (None, Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        // A long option may be cut short.
        let is_long = |name: &str| name.starts_with("--ar") && "--array".starts_with(name);
        if argument == "-a" || is_long(argument) {
            let lacking = || Error::invalid(format!("sbatch's {argument} needs a value, such as 1-6%2"));
            array = Some(arguments.next().ok_or_else(lacking)?);
        } else if let Some(value) = argument.strip_prefix("-a") {
            array = Some(value);
        } else if let Some((_, value)) = argument.split_once('=').filter(|(name, _)| is_long(name)) {
            array = Some(value);
        } else {
            others.push(argument);
        }
    }
    Ok((array, others))
}

/// The highest number in a list such as `1-9:2,12`, unless it is no such list or has a task 0.
fn highest_task(tasks: &str) -> Option<usize> {
    let ends = tasks.split(',').flat_map(|range| range.split_once(':').map_or(range, |it| it.0).split('-'));
    ends.map(str::parse::<NonZero<usize>>).try_fold(0, |highest, end| Some(end.ok()?.get().max(highest)))
}

/// Runs the submitting script, and returns its sentence with the two job numbers.
pub(crate) fn submit(script: &Path) -> Result<String, Error> {
    let output =
        Command::new("sh").arg("--").arg(script).output().map_err(demur_data::Error::io("run", script))?;
    let [answer, fault] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).trim().to_owned());
    let hint = "Run that script on a machine where sbatch works";
    let refusal = || Error::invalid(format!("could not submit {}: {fault}\n{hint}", script.display()));
    output.status.success().then_some(answer).ok_or_else(refusal)
}

/// One word of a POSIX shell, whatever the text.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn quote_path(path: &Path) -> Result<String, Error> {
    let absolute = std::path::absolute(path).map_err(demur_data::Error::io("find", path))?;
    absolute
        .to_str()
        .map(quote)
        .ok_or_else(|| Error::file(path, "a script cannot name a path that is not UTF-8; rename it"))
}
