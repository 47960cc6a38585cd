//! Writes a run's folder row by row, and reads a report's files.

use std::io::Write;
use std::path::Path;

use demur_report::{Figures, Options, Report};
use serde_json::{Value, json};

pub(crate) const LOSSES: [&str; 5] = ["hamming", "rank", "subset", "f1", "jaccard"];
const POINT: &str = "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,decided_loss,abstention";

/// A data set with five labels, a learner and a loss.
pub(crate) type Setting<'a> = [&'a str; 3];

pub(crate) struct Run(tempfile::TempDir);

pub(crate) fn quoted(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect::<Vec<_>>().join(",")
}

impl Run {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn described(record: Value) -> Self {
        let run = Self::new();
        run.write("run.json", &record.to_string());
        run
    }

    pub(crate) fn paper() -> Self {
        Self::described(json!({ "config": { "report": { "layout": "paper" } } }))
    }

    /// A run in the paper's layout, in which `learner` is an ensemble of image networks.
    pub(crate) fn images(learner: &str, description: &str) -> Self {
        let learners = json!([{ "name": learner, "method": "cnn", "description": description }]);
        Self::described(json!({ "config": { "learners": learners, "report": { "layout": "paper" } } }))
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        std::fs::write(self.path().join(file), text).unwrap();
    }

    pub(crate) fn row(&self, file: &str, header: &str, row: &str) {
        let path = self.path().join(file);
        let header = if path.exists() { String::new() } else { format!("{header}\n") };
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        writeln!(file, "{header}{row}").unwrap();
    }

    /// A row of the summary: the cost, the generalised loss, the decided loss and the abstention.
    pub(crate) fn point(&self, setting: Setting, rule: &str, [cost, loss, decided, abstention]: [f64; 4]) {
        let row = format!("{},5,{rule},{cost},{loss},{decided},{abstention}", quoted(&setting));
        self.row("summary.csv", POINT, &row);
    }

    /// The same for one of three folds.
    pub(crate) fn fold(&self, setting: Setting, rule: &str, fold: usize, values: [f64; 4]) {
        let [cost, loss, decided, abstention] = values;
        let row =
            format!("{},5,{rule},{cost},{loss},{decided},{abstention},0,{fold},20,10", quoted(&setting));
        self.row("folds.csv", &format!("{POINT},repeat,fold,train_rows,test_rows"), &row);
    }

    /// A rule's area under the loss after review in each fold, at one effort of opening a row.
    pub(crate) fn areas(&self, setting: Setting, rule: &str, effort: f64, folds: &[f64]) {
        let header = "dataset,learner,loss,rule,row_effort,repeat,fold,train_rows,test_rows,area";
        for (fold, area) in folds.iter().enumerate() {
            self.row(
                "effort-folds.csv",
                header,
                &format!("{},{rule},{effort},0,{fold},20,10,{area}", quoted(&setting)),
            );
        }
    }

    /// MLC's loss, and SEP's cost, loss and abstention at each point, with ABS beside it.
    pub(crate) fn curve(&self, setting: Setting, mlc: f64, points: &[[f64; 3]]) {
        self.point(setting, "mlc", [0.0, mlc, mlc, 0.0]);
        for &[cost, loss, abstention] in points {
            self.point(setting, "sep", [cost, loss, loss / 2.0, abstention]);
            self.point(setting, "abs", [cost, 5.0 * cost, 0.0, 1.0]);
        }
    }

    /// A curve like the paper's.
    pub(crate) fn usual(&self, setting: Setting, mlc: f64) {
        self.curve(setting, mlc, &[[0.1, 0.4 * mlc, 0.6], [0.3, 0.8 * mlc, 0.2], [0.5, mlc, 0.0]]);
    }

    /// `noise` is the three cells kind, rate and β. The values are s, incorrectness, completeness, and the
    /// incorrectness of minimax, rounded minimax and the precise chain.
    pub(crate) fn credal(&self, [dataset, strategy]: [&str; 2], noise: &str, values: [f64; 6]) {
        let header =
            "dataset,strategy,noise,rate,beta,s,incorrectness,completeness,minimax,minimax_rounded,precise";
        let values = values.map(|value| value.to_string()).join(",");
        self.row("credal.csv", header, &format!("{},{noise},{values}", quoted(&[dataset, strategy])));
    }

    pub(crate) fn report(&self, figures: Figures) -> Report {
        report(&[self], figures)
    }
}

pub(crate) fn report(runs: &[&Run], figures: Figures) -> Report {
    Report::from_folders(runs.iter().map(|run| run.path()), &Options { figures, ..Options::default() })
        .unwrap()
}

/// The names of the SVG figures, in order.
pub(crate) fn figure_names(report: &Report) -> Vec<&str> {
    report.files.iter().filter_map(|file| file.path.strip_prefix("figures/")?.strip_suffix(".svg")).collect()
}

#[track_caller]
pub(crate) fn text(report: &Report, path: &str) -> String {
    let file = report.files.iter().find(|file| file.path == path).unwrap_or_else(|| panic!("no {path}"));
    String::from_utf8(file.bytes.clone()).unwrap()
}

/// The texts that an SVG shows. It must be well-formed, and hold nothing but shapes and text.
pub(crate) fn shown(svg: &str) -> Vec<String> {
    use quick_xml::events::Event;
    const SHAPES: [&str; 7] = ["svg", "text", "line", "polyline", "polygon", "rect", "circle"];
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(svg), vec![]);
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => return texts,
            Event::Start(tag) if tag.name().as_ref() == "text" => {
                let span = reader.read_to_end(tag.name()).unwrap();
                let inner = &svg[span.start as usize..span.end as usize];
                assert!(!inner.contains('<'), "{inner}");
                texts.push(quick_xml::escape::unescape(inner).unwrap().trim().to_owned());
            }
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(SHAPES.contains(&tag.name().as_ref()), "{tag:?}");
            }
            _ => {}
        }
    }
}

#[track_caller]
pub(crate) fn assert_says(text: &str, parts: &[&str]) {
    let text = text.replace('\u{a0}', " ");
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
