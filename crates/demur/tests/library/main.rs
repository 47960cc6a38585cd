//! The library's workflows, called as a program would call them.

mod arrays;
mod guarantees;
mod observer;
mod policy;
mod released;
mod rules;
mod scores;

use std::path::PathBuf;

use demur::{Cost, Dataset, Loss, PenaltyKind, Policy, ReadOptions, Silent};

fn demo() -> Dataset {
    ReadOptions::default().load("demo", &Silent).unwrap()
}

fn hamming(cost: Option<f64>) -> Policy {
    Policy::new(Loss::HAMMING, PenaltyKind::Sep, cost.map(|cost| Cost::new(cost).unwrap()))
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
