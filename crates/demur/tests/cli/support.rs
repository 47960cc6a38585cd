use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use demur_data::{Batch, TableOptions, TableReader};

/// The binary under test. CI points `DEMUR_BINARY` at a release build for the long tests on real data.
fn program() -> PathBuf {
    std::env::var_os("DEMUR_BINARY").map_or(env!("CARGO_BIN_EXE_demur").into(), PathBuf::from)
}

/// A table that demur wrote, in any format.
pub(crate) struct Table {
    reader: TableReader,
    batches: Vec<Batch>,
}

impl Table {
    pub(crate) fn read(path: impl AsRef<Path>) -> Self {
        let mut reader = TableReader::open(path, &TableOptions::default()).unwrap();
        let batches = std::iter::from_fn(|| reader.next_batch().unwrap()).collect();
        Self { reader, batches }
    }

    pub(crate) fn rows(&self) -> usize {
        self.batches.iter().map(Batch::rows).sum()
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.reader.names().iter().map(String::as_str).collect()
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        self.column(name, |batch, row, column| batch.text(row, column).into_owned())
    }

    pub(crate) fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name, |batch, row, column| batch.number(row, column).unwrap())
    }

    fn column<T>(&self, name: &str, cell: fn(&Batch, usize, usize) -> T) -> Vec<T> {
        let column = self.reader.names().iter().position(|other| other == name);
        let column =
            column.unwrap_or_else(|| panic!("{} has no column {name}", self.reader.path().display()));
        self.batches
            .iter()
            .flat_map(|batch| (0..batch.rows()).map(move |row| cell(batch, row, column)))
            .collect()
    }
}

/// An empty folder in which to run demur.
pub(crate) struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// demur with these blank-separated arguments, kept away from the user's data folders.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("DEMUR_DATA_DIR", self.path("data")).env("DEMUR_OFFLINE", "1");
        command
    }

    /// Standard output and standard error of a run that must end with this status.
    pub(crate) fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let Output { status: actual, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(actual.code(), Some(status), "demur {arguments}\n{stdout}\n{stderr}");
        (stdout, stderr)
    }

    /// Standard output of a run that must succeed.
    pub(crate) fn ok(&self, arguments: &str) -> String {
        self.expect(0, arguments).0
    }

    /// Standard error of a run that must fail with status 1.
    pub(crate) fn fails(&self, arguments: &str) -> String {
        self.expect(1, arguments).1
    }
}

#[track_caller]
pub(crate) fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
