//! A calibrated synthetic model on three labels, most of whose rows have none, in the forms that people save.

use demur::demur_core::Random;

use crate::support::Sandbox;

pub(super) const LABELS: [&str; 3] = ["a", "b", "c"];

pub(super) struct Row {
    pub(super) id: String,
    pub(super) scores: [f64; 3],
    pub(super) truth: [bool; 3],
}

impl Row {
    pub(super) fn true_labels(&self) -> Vec<&'static str> {
        LABELS.into_iter().zip(self.truth).filter(|(_, is_true)| *is_true).map(|(name, _)| name).collect()
    }

    /// The truth's cells, with this text for a no.
    pub(super) fn cells(&self, no: &str) -> String {
        self.truth.map(|is_true| if is_true { "1" } else { no }).join(",")
    }
}

pub(super) fn rows(count: usize, seed: u64) -> Vec<Row> {
    let mut random = Random::new(seed, &["synthetic rows"]);
    let mut row = |number| {
        let scores = [(); 3].map(|()| (1e6 / (1.0 + (3.0 - 4.0 * random.normal()).exp())).round() / 1e6);
        Row { id: format!("t{number}"), scores, truth: scores.map(|p| random.chance(p)) }
    };
    (0..count).map(&mut row).collect()
}

/// A file of the `header` and each row's `lines`.
pub(super) fn write(
    sandbox: &Sandbox,
    name: &str,
    header: &str,
    rows: &[Row],
    lines: impl Fn(&Row) -> String,
) {
    sandbox.write(name, header.to_owned() + &rows.iter().map(lines).collect::<String>());
}

/// A folder with the rows' scores in p.csv and their truth in y.csv.
pub(super) fn sandbox(rows: &[Row]) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox, "p.csv", "id,a,b,c\n", rows, |Row { id, scores: [a, b, c], .. }| {
        format!("{id},{a},{b},{c}\n")
    });
    write(&sandbox, "y.csv", "id,a,b,c\n", rows, |row| format!("{},{}\n", row.id, row.cells("0")));
    sandbox
}
