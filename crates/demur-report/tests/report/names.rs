//! Users' names stay text in every kind of file.

use demur_report::{Figures, Report, TradeOff};
use serde_json::json;

use crate::run::{Run, assert_says, quoted, shown, text};

/// Markup of HTML, SVG, the page's template, Markdown and LaTeX, a path, and characters that XML forbids.
const NAME: &str = "<i>\"&{{1}}|*\\z%$/../\u{1}\n";

fn report() -> Report {
    let run = Run::described(json!({
        "demur": NAME,
        "config": {
            "report": { "title": NAME, "layout": "paper" },
            "learners": [{ "name": NAME, "method": "cnn", "description": NAME }],
        },
        "datasets": [{ "name": NAME, "checksum": NAME }],
        "skipped": [{ "dataset": NAME, "reason": NAME }],
        "failures": [{ "job": NAME, "error": NAME }],
        "warnings": [NAME],
    }));
    for dataset in [NAME, "plain"] {
        for learner in [NAME, "br+lr"] {
            run.usual([dataset, learner, "hamming"], 0.3);
        }
    }
    run.usual([NAME, NAME, NAME], 0.3);
    run.credal([NAME, NAME], &format!("{},0.4,", quoted(&[NAME])), [2.0, 0.1, 0.5, 0.2, 0.2, 0.2]);
    run.credal([NAME, "branching"], "none,0,", [2.0, 0.1, 0.5, 0.5, 0.5, 0.2]);
    run.report(Figures::Svg)
}

#[test]
fn markup_in_names_is_escaped_in_every_file() {
    let report = report();
    let mut paths = std::collections::HashSet::new();
    for file in &report.files {
        let (path, text) = (file.path.as_str(), text(&report, &file.path));
        let (stem, kind) = path.split_once('.').unwrap();
        let name = stem.strip_prefix("figures/").or(stem.strip_prefix("tables/")).unwrap_or(stem);
        assert!(name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{path}");
        assert!(
            paths.insert(path) && (kind == "csv" || !text.contains("<i>")) && !text.contains('\u{1}'),
            "{path}"
        );
        match kind {
            "svg" => assert!(!shown(&text).is_empty()),
            "csv" => assert_eq!(text.matches("<i>").count(), text.matches("<i>\"\"&").count(), "{path}"),
            "html" => assert_says(&text, &["<h1>&lt;i&gt;&quot;&amp;{{1}}|*\\z%$"]),
            "md" => {
                let opening = text.matches("&lt;i>").count();
                assert_eq!(text.matches(r#"&lt;i>"&amp;{{1}}\|\*\\z%\$/../"#).count(), opening, "{path}");
            }
            "tex" => {
                let opening = text.matches(r"\textless{}i").count();
                let escaped = r#"\textgreater{}"\&\{\{1\}\}\textbar{}{*}\textbackslash{}z\%\$/../?"#;
                assert_eq!(text.matches(escaped).count(), opening, "{path}");
            }
            _ => panic!("{path}"),
        }
    }
    assert_says(&text(&report, "tables/claims.md"), &["&lt;i>"]);
    assert_says(&text(&report, "tables/overview.tex"), &[r"\textless{}i"]);
    let titles = shown(&text(&report, "figures/figure-01-hamming.svg"));
    assert!(titles.contains(&"<i>\"&{{1}}|*\\z%$/../\u{fffd}".to_owned()), "{titles:?}");
}

#[test]
fn a_name_that_looks_like_an_attribute_is_kept() {
    let name = "a opacity=\"1\" stroke=\"none\"";
    let svg = TradeOff::new(name, "y").series("</text>", [(1.0, 1.0)]).svg().unwrap();
    let texts = shown(&String::from_utf8(svg).unwrap());
    assert!(texts.contains(&name.to_owned()) && texts.contains(&"</text>".to_owned()), "{texts:?}");
}

#[test]
fn names_that_look_like_numbers_or_gaps_are_kept() {
    let run = Run::new();
    let header = "dataset,learner,loss,labels,rule,generalised_loss,abstention";
    run.row("summary.csv", header, "007,NA,hamming,5,mlc,1,0\n1.10,NA,hamming,5,mlc,1,0");
    assert_says(&text(&run.report(Figures::None), "tables/overview.md"), &["| 007 | NA |", "| 1.10 | NA |"]);
}
