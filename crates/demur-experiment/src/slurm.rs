//! A run as a Slurm job array, and a job that gathers its results.

use std::path::{Path, PathBuf};
use std::process::Command;

use demur_files::Publication;

use crate::{Error, Experiment};

/// What to ask of Slurm.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SlurmOptions {
    /// The array's size. By default there is one task for each job, up to 100.
    pub shards: Option<usize>,
    /// The cores of each task; 1 by default.
    pub cpus: Option<usize>,
    /// Further arguments of both `sbatch` calls, such as `--time=2:00:00`.
    pub sbatch: Vec<String>,
}

/// The scripts that run an experiment under Slurm.
#[derive(Debug)]
#[non_exhaustive]
pub struct SlurmScripts {
    /// The script that submits both jobs.
    pub submit: PathBuf,
    /// The array's size.
    pub shards: usize,
    /// Scripts that had been edited, and were set aside.
    pub warnings: Vec<String>,
}

impl Experiment {
    /// Writes the scripts to `slurm/` in the run's folder. Every node must see `program` (the demur binary), the
    /// config, the data and that folder under the same paths as here.
    pub fn write_slurm(&self, program: &Path, options: &SlurmOptions) -> Result<SlurmScripts, Error> {
        let shards = options.shards.unwrap_or(100).clamp(1, self.jobs.len().max(1));
        let cpus = options.cpus.unwrap_or(1).max(1);
        let [program, config, out, data, scripts] =
            [program, &self.config.path, &self.out, &self.data_dir, &self.out.join("slurm")].map(quote_path);
        let run = format!(
            "# Keeps the jobs that run at once within the task's own memory.
[ \"${{SLURM_MEM_PER_NODE:-0}}\" = 0 ] || export DEMUR_MEMORY_MIB=\"$SLURM_MEM_PER_NODE\"
[ \"${{SLURM_MEM_PER_CPU:-0}}\" = 0 ] || export DEMUR_MEMORY_MIB=$((SLURM_MEM_PER_CPU * ${{SLURM_CPUS_PER_TASK:-{cpus}}}))
exec {} run {} --out {} --data-dir {} --threads \"${{SLURM_CPUS_PER_TASK:-{cpus}}}\"",
            program?, config?, out?, data?
        );
        let further: String = options.sbatch.iter().map(|argument| format!(" {}", quote(argument))).collect();
        let common = format!("--parsable --ntasks=1 --cpus-per-task={cpus}{further}");
        let submit = format!(
            "#!/bin/sh
# Submits the job array, and a job that runs when the array has ended.
set -eu
cd {}
array=$(sbatch {common} --job-name=demur-train --array=1-{shards} --output=train-%A-%a.log train.sh)
# On a federation, sbatch adds the cluster's name after a semicolon.
array=${{array%%;*}}
gather=$(sbatch {common} --job-name=demur-gather --dependency=\"afterany:$array\" --output=gather-%j.log gather.sh)
echo \"Submitted the array $array, and the job ${{gather%%;*}} that gathers its results.\"
",
            scripts?
        );
        let train =
            format!("#!/bin/sh\n# Trains one shard.\n{run} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\"\n");
        let gather =
            format!("#!/bin/sh\n# Trains what the array left undone, then scores and reports.\n{run}\n");

        let mut publication = Publication::begin(&self.out, "slurm")?;
        for (name, script) in [("submit", submit), ("train", train), ("gather", gather)] {
            publication.add(&format!("slurm/{name}.sh"), script.as_bytes())?;
        }
        Ok(SlurmScripts {
            submit: self.out.join("slurm/submit.sh"),
            shards,
            warnings: demur_core::Warning::texts(&publication.commit()?),
        })
    }
}

impl SlurmScripts {
    /// Runs the submitting script, and returns its sentence with the two job numbers.
    pub fn run(&self) -> Result<String, Error> {
        let output = Command::new("sh")
            .arg("--")
            .arg(&self.submit)
            .output()
            .map_err(Error::io("run", &self.submit))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(Error::Slurm { script: self.submit.clone(), message: text(&output.stderr) })
        }
    }
}

/// One word of a POSIX shell, whatever the text.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn quote_path(path: &Path) -> Result<String, Error> {
    let absolute = std::path::absolute(path).map_err(Error::io("find", path))?;
    let not_text =
        || Error::io("put into a script the path", path)(std::io::Error::other("it is not UTF-8; rename it"));
    absolute.to_str().map(quote).ok_or_else(not_text)
}
