//! Files that are easy to misread, each with its right result. All values are synthetic.

use std::path::Path;

use crate::support::{Sandbox, assert_says};

/// The answers for billing, login and refund in the files of tickets.
const TICKETS: [&str; 4] = ["1,0,?", "0,1,0", "1,?,0", "0,0,1"];

fn with_samples() -> Sandbox {
    let (sandbox, samples) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/samples/inputs"));
    for folder in ["", "hive_01/shard=0/", "hive_01/shard=1/"] {
        let files = samples.join(folder).read_dir().unwrap().map(Result::unwrap);
        for file in files.filter(|file| file.path().is_file()) {
            sandbox.write(
                &format!("{folder}{}", file.file_name().display()),
                std::fs::read(file.path()).unwrap(),
            );
        }
    }
    sandbox
}

/// The header and the rows of the decisions, without the two columns of results.
fn decide(sandbox: &Sandbox, input: &str) -> Vec<String> {
    let text = sandbox.ok(&format!("decide {input} --cost 0.2"));
    text.lines().map(|line| line.rsplitn(3, ',').last().unwrap().to_owned()).collect()
}

fn refusal(sandbox: &Sandbox, input: &str) -> String {
    sandbox.fails(&format!("decide {input} --cost 0.2"))
}

#[track_caller]
fn assert_ends(lines: &[String], header: &str, rows: &[&str]) {
    assert_eq!(lines.len(), 1 + rows.len(), "{lines:?}");
    for (line, end) in lines.iter().zip([header].iter().chain(rows)) {
        assert!(format!(",{line}").ends_with(&format!(",{end}")), "{line:?} does not end with {end:?}");
    }
}

#[test]
fn scores_in_order_of_rank_go_to_their_labels() {
    let sandbox = with_samples();
    for file in ["zeroshot.jsonl", "zeroshot.parquet", "zeroshot_nested.jsonl", "blazingtext.jsonl"] {
        assert_ends(&decide(&sandbox, file), "billing,login", &["1,0", "0,1"]);
    }
    for input in [
        "vertex.jsonl",
        "argilla.jsonl",
        "comprehend.jsonl --id File,Line",
        "fastbert.csv",
        "records.parquet",
    ] {
        assert_ends(&decide(&sandbox, input), "billing,login,refund", &TICKETS);
    }
}

#[test]
fn a_list_that_may_be_one_row_or_several_is_refused() {
    let sandbox = with_samples();
    assert_says(&refusal(&sandbox, "top1.json"), &["one row", "[[{…}], [{…}]]"]);
    sandbox.write("rows.json", format!("[{}]", sandbox.read("top1.json").replace("}, {", "}], [{")));
    assert_eq!(decide(&sandbox, "rows.json"), ["billing,login", "1,0", "0,1"]);
    sandbox.write("row.json", format!("[{}]", sandbox.read("top1.json")));
    assert_eq!(decide(&sandbox, "row.json"), ["billing,login", "1,1"]);
}

#[test]
fn an_identifier_never_passes_through_a_float() {
    let sandbox = with_samples();
    for (input, expected) in [
        ("decimal_id.parquet", &["1000000001", "1000000003"][..]),
        ("decimal_big_id.parquet", &["1234567890123456789", "1234567890123456790"]),
        ("bigid.jsonl", &["89014103211118510720", "89014103211118510721", "18446744073709551615"]),
        ("ids.xlsx --labels sea", &["1234567890123450000", "4111111111111110", "12345678901234500000000"]),
    ] {
        let lines = decide(&sandbox, &format!("{input} --id id"));
        assert_eq!(Vec::from_iter(lines[1..].iter().map(|line| line.split(',').next().unwrap())), expected);
    }
}

#[test]
fn a_workbook_reads_as_a_spreadsheet_shows_it() {
    let sandbox = with_samples();
    assert_says(&refusal(&sandbox, "formula_xlsxwriter.xlsx --ignore logit"), &["\"sea\" is empty"]);
    let customers: Vec<_> = decide(&sandbox, "multi.xlsx").iter().map(|line| line[..2].to_owned()).collect();
    assert_eq!(customers[1..], ["c1", "c1", "c2"]);
}

#[test]
fn text_that_looks_like_a_missing_value_is_kept_or_told_of() {
    let sandbox = with_samples();
    sandbox.ok("convert na.csv na.xlsx --labels sea");
    assert_eq!(sandbox.ok("convert na.xlsx - --labels sea"), sandbox.read("na.csv"));
    assert_says(&sandbox.expect(0, "convert long_na.csv - --long id,label").1, &["\"NA\"", "in quotes"]);
    sandbox.write("quoted.csv", sandbox.read("long_na.csv").replace("NA", "\"NA\""));
    assert_eq!(sandbox.ok("convert quoted.csv - --long id,label"), "id,EU,\"NA\"\na,1,1\nb,0,1\nc,1,0\n");
}

#[test]
fn odd_text_is_read() {
    let sandbox = with_samples();
    assert_ends(
        &Vec::from_iter(sandbox.ok("convert ft_nbsp.txt -").lines().map(String::from)),
        "New\u{a0}York,a",
        &["0,1", "1,0"],
    );
    assert_eq!(sandbox.ok("convert ft_num.txt -"), "text,a,b\n2019,1,0\nhello world,0,1\n");
    assert_eq!(decide(&sandbox, "surr.jsonl --id id"), ["id,text,sea", "1,cut emoji \u{fffd},1", "2,b,0"]);
    assert_eq!(decide(&sandbox, "e_fffd.csv --encoding utf-8"), ["id,sea", "caf\u{fffd},1", "b,0"]);
    sandbox.write("legacy.csv", b"id,sea\na,0.9\ncaf\xe9,0.1\n");
    assert_says(&refusal(&sandbox, "legacy.csv"), &["line 3", "--encoding windows-1252"]);
    assert_eq!(decide(&sandbox, "legacy.csv --encoding windows-1252"), ["id,sea", "a,1", "café,0"]);
}

#[test]
fn a_folder_that_is_still_being_written_is_refused() {
    let sandbox = with_samples();
    std::fs::create_dir_all(sandbox.path("hive_01/_temporary/0")).unwrap();
    assert_eq!(decide(&sandbox, "hive_01").len(), 5);
    std::fs::rename(sandbox.path("hive_01/shard=1"), sandbox.path("hive_01/_temporary/0/shard=1")).unwrap();
    assert_says(&refusal(&sandbox, "hive_01"), &["may lack rows", "_temporary"]);
}

#[test]
fn the_key_of_a_long_table_may_have_several_columns() {
    let sandbox = with_samples();
    let mut command = sandbox.command("decide birdnet.csv --cost 0.2 --long");
    let output = command.arg("File,Start (s),Common name,Confidence").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        Vec::from_iter(text.lines().map(|line| line.rsplitn(3, ',').last().unwrap())),
        [
            "File,Start (s),End (s),Eurasian Magpie,Eurasian Nuthatch,Great Tit",
            "a.wav,0.0,3.0,0,?,1",
            "a.wav,3.0,6.0,0,0,?",
            "b.wav,0.0,3.0,1,0,0"
        ]
    );
}

#[test]
fn a_long_truth_needs_no_score_column() {
    let sandbox = with_samples();
    let long = "--header-line 0 --long column1,column2,column3";
    sandbox.ok(&format!("tune cafa-scores.tsv --truth cafa-truth.tsv {long} --label-budget 30%"));

    sandbox.write("answers.csv", "id,label,score\na,sea,1\na,sky,0\nb,sea,0\nb,sky,1\n");
    sandbox.write("truth.csv", "id,label\nb,sky\na,sea\n");
    assert_flawless(&sandbox, "answers.csv --truth truth.csv --long id,label,score");
    sandbox.write("lists.csv", "id,label\nb,sky\na,sea|moon\n");
    assert_flawless(
        &sandbox,
        "answers.csv --truth lists.csv --long id,label,score --labels list:label --ignore moon",
    );
    sandbox.write("judged.csv", "id,label,relevant\na,sea,1\na,sky,0\nb,sky,1\n");
    let message = sandbox.fails("evaluate answers.csv --truth judged.csv --long id,label,score");
    assert_says(&message, &["no column \"score\"", "\"relevant\""]);
}

#[track_caller]
fn assert_flawless(sandbox: &Sandbox, arguments: &str) {
    let scores: serde_json::Value =
        serde_json::from_str(&sandbox.ok(&format!("evaluate {arguments} --json"))).unwrap();
    assert_eq!(scores["label_error"], 0.0, "{scores}");
}

#[test]
fn a_record_in_a_list_of_its_own_is_that_record() {
    let sandbox = with_samples();
    let labels = "--labels list:annotations.result.value.choices";
    assert_flawless(&sandbox, &format!("tags.csv --truth ls-full.json {labels}"));
}

#[test]
fn what_would_take_all_memory_is_refused_at_once() {
    let sandbox = with_samples();
    assert_says(&refusal(&sandbox, "far3.ods"), &["the limit is 10000000"]);
    assert_says(&refusal(&sandbox, "hdr.npy"), &["header is damaged"]);
    assert_says(&refusal(&sandbox, "wide0.npy"), &["no rows"]);

    let with_little_memory = |name: &str, text: String| {
        sandbox.write(name, text);
        sandbox.command(&format!("decide {name} --cost 0.2")).env("DEMUR_MEMORY_MIB", "40").output().unwrap()
    };
    let rows = with_little_memory("rows.json", format!("[{}[0.1,0.9]]", "[0.1,0.9],".repeat(100_000)));
    assert_eq!(String::from_utf8_lossy(&rows.stdout).lines().count(), 100_002);
    let one_row = with_little_memory("row.json", format!("[{}0.5]", "0.5,".repeat(250_000)));
    assert_says(&String::from_utf8_lossy(&one_row.stderr), &["this one row", "only 40 MiB are free"]);
}

#[test]
fn a_folders_key_is_never_a_probability() {
    assert_eq!(decide(&with_samples(), "hive_01"), ["id,shard,sea", "a,0,1", "c,0,1", "b,1,0", "d,1,0"]);
}

#[test]
fn a_record_with_all_the_fractions_is_the_scores() {
    let sandbox = with_samples();
    for (file, record) in
        [("mod-result.jsonl", "category_scores"), ("mod-response.jsonl", "results.category_scores")]
    {
        let lines = decide(&sandbox, file);
        assert_eq!(lines, decide(&sandbox, &format!("{file} --labels {record}")));
        assert_ends(
            &lines,
            &["harassment", "hate", "violence"].map(|label| format!("{record}.{label}")).join(","),
            &TICKETS,
        );
    }
}

#[test]
fn a_refusal_gives_advice_that_works() {
    let sandbox = with_samples();
    assert_says(&refusal(&sandbox, "empty-note.csv"), &["\"note\" is empty", "--ignore"]);
    assert_eq!(
        decide(&sandbox, "empty-note.csv --ignore note"),
        ["ticket,billing,login", "T-1,1,?", "T-2,0,1"]
    );
    sandbox.write("spans.jsonl", "{\"spans\": [[0, 5, \"sea\", 0.9]]}\n".repeat(2));
    assert_says(&refusal(&sandbox, "spans.jsonl"), &["\"spans\"", "[{\"label\": \"sea\", \"score\": 0.9}]"]);
    let one_row = r#"{"label": ["sky", "sea"], "prob": [0.9, 0.1]}"#;
    sandbox.write("one.jsonl", one_row);
    assert_says(&refusal(&sandbox, "one.jsonl"), &["[{…}]"]);
    sandbox.write("one.jsonl", format!("[{one_row}]"));
    assert_eq!(decide(&sandbox, "one.jsonl"), ["sea,sky", "0,1"]);
    let message = sandbox.fails("evaluate tags.csv --truth ls-full.json");
    assert_says(&message, &["--labels list:COLUMN", "annotations.result.value.choices"]);
}

#[test]
fn demur_reads_its_own_output() {
    let sandbox = with_samples();
    for (input, truth) in [
        ("clips.csv --labels tit,wren,jay", "clips-truth.csv"),
        ("clips-logits.csv --logits --labels tit,wren,jay", "clips-truth.csv"),
        ("mod-result.jsonl --labels category_scores", "mod-truth.csv"),
    ] {
        for output in ["out.csv", "out.parquet", "out.xlsx", "out.jsonl"] {
            sandbox.ok(&format!("decide {input} --cost 0.2 -o {output}"));
            let scores = sandbox.ok(&format!("evaluate {output} --truth {truth} --json"));
            let scores: serde_json::Value = serde_json::from_str(&scores).unwrap();
            assert!(scores["label_error"] == 0.0 && scores["rows"] == 4, "{input}, {output}: {scores}");
            assert_eq!(scores["labels"].as_array().unwrap().len(), 3, "{input}, {output}");
        }
    }
}

#[test]
fn times_match_as_times() {
    let sandbox = with_samples();
    let reversed =
        |times: [&str; 3]| format!("when,sea,sky\n{},1,1\n{},0,1\n{},1,0\n", times[2], times[1], times[0]);
    sandbox.write(
        "iso.csv",
        reversed(["2024-01-05T00:00Z", "2024-01-05T05:00:00.000-0500", "2024-01-07 01:59:59+02"]),
    );
    sandbox.write("slashes.csv", reversed(["2024/1/5", "2024/01/05 10:00", "2024/01/06 23:59:59"]));
    for (input, truth) in [
        ("dt.xlsx", "dt_truth.csv"),
        ("dt.xlsx", "slashes.csv"),
        ("day.parquet", "day_truth.csv"),
        ("tz_utc.parquet", "tz_utc_truth.csv"),
        ("tz_berlin.parquet", "tz_utc_truth.csv"),
        ("tz_berlin.parquet", "iso.csv"),
    ] {
        sandbox.ok(&format!("decide {input} --cost 0.2 -o out.csv"));
        let (scores, warnings) = sandbox.expect(0, &format!("evaluate out.csv --truth {truth} --json"));
        let scores: serde_json::Value = serde_json::from_str(&scores).unwrap();
        assert!(
            scores["label_error"] == 0.0 && scores["rows"] == 3 && warnings.is_empty(),
            "{truth}: {warnings}"
        );
    }
    sandbox.ok("decide tz_utc.parquet --cost 0.2 -o out.csv");
    assert_says(&sandbox.expect(0, "evaluate out.csv --truth dt_truth.csv").1, &["only one", "time zone"]);
}

/// The identifier and the three labels of each merged row.
fn merge(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let text = sandbox.ok(&format!("merge {arguments}"));
    text.lines().skip(1).map(|line| Vec::from_iter(line.split(',').take(4)).join(",")).collect()
}

#[test]
fn row_numbers_merge_a_sheet_whose_identifiers_a_spreadsheet_changed() {
    let (sandbox, files) = (with_samples(), "dated-tags.csv dated-sheet.csv");
    assert_says(&sandbox.fails(&format!("merge {files}")), &["--id row_number"]);
    assert_eq!(
        merge(&sandbox, &format!("{files} --id row_number")),
        ["1-2-3,1,0,1", "1-2-4,0,1,0", "1-2-5,1,0,0", "1-2-6,0,0,1"]
    );
}

#[test]
fn answers_may_be_lists_of_labels() {
    let sandbox = with_samples();
    sandbox.write("lists.csv", "id,tags\n1-2-3,Billing|refund\n1-2-4,[]\n1-2-5,\n");
    let arguments = "dated-tags.csv lists.csv --labels list:tags";
    assert_eq!(merge(&sandbox, arguments), ["1-2-3,1,0,1", "1-2-4,0,0,0", "1-2-5,1,?,0", "1-2-6,0,0,1"]);
    sandbox.write("data.csv", "id,x,tags\n1-2-3,5,login\n1-2-4,6,\n1-2-5,7,\n1-2-6,8,\n");
    let (table, warnings) = sandbox.expect(0, &format!("merge {arguments} --data data.csv"));
    assert!(table.starts_with("id,x,billing,"), "{table}");
    assert_says(&warnings, &["(1 in all) count as not answered", "\"tags\" too"]);
    sandbox.write("lists.csv", "id,tags\n1-2-3,biling\n");
    assert_says(&sandbox.fails(&format!("merge {arguments}")), &["line 2", "did you mean \"billing\""]);
}
