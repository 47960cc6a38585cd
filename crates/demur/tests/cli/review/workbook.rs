//! The workbook, and the tags that a reviewer types into it.

use super::{DECISIONS, assert_says, sandbox};
use crate::support::Table;

#[test]
fn a_workbook_starts_with_what_the_reviewer_needs() {
    let sandbox = sandbox();
    sandbox.write("p.csv", "photo,sea,sunset,tree\na.jpg,0.3,0.7,0.9\n");
    sandbox.write("texts.csv", "photo,caption\na.jpg,dusk\n");
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet s.xlsx --show caption --show-from texts.csv");
    let sheet = Table::read(sandbox.path("s.xlsx"));
    assert_eq!(
        sheet.names()[..7],
        ["photo", "caption", "to_answer", "your_tags", "demur_suggests", "demur_applied", "sea"]
    );
    assert_eq!(sheet.texts("to_answer"), ["sunset, sea"]);
    assert_eq!(sheet.texts("demur_suggests"), ["sunset (70%), sea (30%)"]);
    let (_, notes) = sandbox.expect(0, "merge d.csv s.xlsx");
    assert!(notes.matches("warning").count() == 1 && notes.contains("has no answers"), "{notes}");
    // A line that lost its check is still told by its suggestions.
    for (status, suggests) in [(0, "sunset (70%), sea (30%)"), (1, "sunset (70%), tree (30%)")] {
        sandbox.write("a.csv", format!("photo,demur_suggests,your_tags\na.jpg,\"{suggests}\",sea\n"));
        sandbox.expect(status, "merge d.csv a.csv");
    }
}

#[test]
fn more_labels_than_a_workbook_has_columns_for_are_typed() {
    let sandbox = sandbox();
    let line = |cell: &dyn Fn(usize) -> String| (0..1001).map(cell).collect::<Vec<_>>().join(",");
    let scores = line(&|label| if label == 7 { "0.5" } else { "0.01" }.into());
    sandbox.write("p.csv", format!("id,{}\nt1,{scores}\n", line(&|label| format!("tag{label}"))));
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet s.xlsx");
    assert_eq!(Table::read(sandbox.path("s.xlsx")).names().len(), 9);
    assert_says(&sandbox.expect(0, "merge d.csv s.xlsx").1, &["0 answered, 1 still open"]);
}

#[test]
fn typed_tags_answer_what_was_asked_and_silence_answers_nothing() {
    let sandbox = sandbox();
    // The row c.jpg has sea and sunset open, and tree applied.
    sandbox.write("d.csv", DECISIONS);
    for (reason, cell, merged) in [
        ("unsure", "", "?,?,1,,,demur"),
        ("unsure", " , ", "?,?,1,,,demur"),
        ("unsure", "Sunset ", "0,1,1,reviewer,reviewer,demur"),
        ("unsure", "sea;\nsunset,", "1,1,1,reviewer,reviewer,demur"),
        ("unsure", "None", "0,0,1,reviewer,reviewer,demur"),
        ("unsure", "not tree", "?,?,0,,,reviewer"),
        ("unsure", "none, not tree", "0,0,0,reviewer,reviewer,reviewer"),
        ("unsure+applied", "sea", "1,0,0,reviewer,reviewer,reviewer"),
        ("unsure+audit", "tree", "0,0,1,reviewer,reviewer,reviewer"),
    ] {
        sandbox.write("a.csv", format!("photo,review_reason,your_tags\nc.jpg,{reason},\"{cell}\"\n"));
        assert_says(&sandbox.ok("merge d.csv a.csv"), &[&format!("\nc.jpg,{merged},{reason}\n")]);
    }
    for (cells, causes) in [
        (
            "\"sea, sunst\",",
            &["line 2, column \"your_tags\"", "\"sunst\" is no label; did you mean \"sunset\""][..],
        ),
        ("not tre,", &["did you mean \"tree\""]),
        ("-,", &["is no label"]),
        ("\"none, sea\",", &["names a label and says none"]),
        ("sea,no", &["says yes for \"sea\""]),
    ] {
        sandbox.write("a.csv", format!("photo,your_tags,sea\nc.jpg,{cells}\n"));
        assert_says(&sandbox.fails("merge d.csv a.csv"), causes);
    }
}

#[test]
fn a_labels_own_name_is_never_taken_apart() {
    let sandbox = sandbox();
    sandbox.write("d.csv", "id,\"red, ripe\",red,not spam,none\nt1,?,?,?,?\n");
    for (cell, merged) in
        [("red, ripe", "1,0,0,0"), ("red, not spam", "0,1,1,0"), ("none", "0,0,0,1"), ("[]", "0,0,0,0")]
    {
        sandbox.write("a.csv", format!("id,your_tags\nt1,\"{cell}\"\n"));
        assert_says(&sandbox.ok("merge d.csv a.csv"), &[&format!("\nt1,{merged},")]);
    }
}
