//! A calibrated synthetic model on three labels, most of whose rows have none, in the forms that people save.

use demur::demur_core::Random;

use crate::support::{Sandbox, Table};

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

/// Writes policy.toml, which has the cost 0.2 and is certified for these targets.
pub(super) fn certify(sandbox: &Sandbox, targets: &[&str]) {
    let targets: String = targets.iter().map(|target| format!("#   {target}\n")).collect();
    let rule =
        "format = 1\nloss = \"hamming\"\npenalty = \"sep\"\ncost = 0.2\nlabels = [\"a\", \"b\", \"c\"]\n";
    sandbox.write(
        "policy.toml",
        format!("# Tuned on 900 held-out rows, and certified with confidence 0.95:\n{targets}{rule}"),
    );
}

/// Answers what the first lines of s.csv ask for in a.csv, and merges that with d.csv into m.csv.
pub(super) fn answer(sandbox: &Sandbox, rows: &[Row], lines: usize) {
    let sheet = Table::read(sandbox.path("s.csv"));
    let [ids, reasons, asked, checks] =
        ["id", "review_reason", "to_answer", "row_check"].map(|name| sheet.texts(name));
    let mut answers = String::from("id,review_reason,row_check,a,b,c\n");
    for (line, id) in ids.iter().enumerate() {
        answers += &format!("{id},{},{}", reasons[line], checks[line]);
        for (label, is_true) in LABELS.into_iter().zip(rows[id[1..].parse::<usize>().unwrap()].truth) {
            let is_asked = asked[line] == "every label" || asked[line].split(", ").any(|name| name == label);
            answers += if line >= lines || !is_asked {
                ","
            } else if is_true {
                ",1"
            } else {
                ",0"
            };
        }
        answers += "\n";
    }
    sandbox.write("a.csv", answers);
    sandbox.ok("merge d.csv a.csv -o m.csv");
}
