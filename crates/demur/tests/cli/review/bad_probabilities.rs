use super::{HAMMING, assert_says, sandbox};

/// Standard output and standard error of deciding this file.
fn decide(status: i32, content: &str, flags: &str) -> (String, String) {
    let sandbox = sandbox();
    sandbox.write("x.csv", content);
    sandbox.expect(status, &format!("decide x.csv {HAMMING} {flags}"))
}

#[test]
fn a_bad_cell_is_named_by_its_line_and_column() {
    for (cell, cause) in [
        ("1.2", "between 0 and 1"),
        ("-0.01", "between 0 and 1"),
        ("inf", "between 0 and 1"),
        ("NaN", "\"NaN\" is no number"),
        ("NA", "\"NA\" is no number"),
        ("", "the cell is empty"),
        ("high", "\"high\" is not a number"),
    ] {
        let (output, message) = decide(1, &format!("a,b\n0.1,0.2\n0.3,{cell}\n0.5,0.6\n"), "");
        assert_says(&message, &["x.csv, line 3, column \"b\"", cause]);
        assert!(output.is_empty() && !message.contains("logits"), "{message}");
    }
}

#[test]
fn logits_and_percentages_are_recognised() {
    assert_says(&decide(1, "a,b\n2.5,-1.3\n0.2,4.1\n", "").1, &["look like logits", "--logits"]);
    assert_says(&decide(1, "a,b\n93.5,12\n40,7.5\n", "").1, &["percentages"]);
}

#[test]
fn a_column_that_may_be_an_identifier_is_never_guessed_silently() {
    let tickets = "ticket,a\n1001,0.9\n1002,0.1\n";
    assert_says(&decide(1, tickets, "").1, &["\"ticket\"", "--id"]);
    assert_says(&decide(1, tickets, "--logits").1, &["\"ticket\"", "--id"]);
    assert_says(&decide(1, "customer,a\n77,2.5\n77,-1.5\n90,0.5\n", "--logits").1, &["\"customer\"", "--id"]);
    for flags in ["--id ticket", "--labels a", "--labels last:1"] {
        assert_eq!(
            decide(0, tickets, flags).0,
            "ticket,a,abstained,expected_loss\n1001,1,0,0.1\n1002,0,0,0.1\n"
        );
    }
    for (content, flags) in [
        ("ticket,a\n0,0.9\n1,0.1\n", ""),
        ("ticket,a\n1,0.9\n", ""),
        ("year,a\n2024,2.5\n2024,-1.5\n", "--logits"),
        ("id,a\n0,0.9\n1,0.1\n", ""),
        ("user_id,a\n0.25,0.9\n0.5,0.1\n", ""),
    ] {
        assert_says(&decide(0, content, flags).1, &["warning", "--id"]);
    }
    assert_says(&decide(1, tickets, "--id ticket --labels ticket,a").1, &["\"ticket\""]);
    assert_says(&decide(1, tickets, "--id tikcet").1, &["did you mean \"ticket\""]);
}

#[test]
fn the_outputs_own_names_are_refused() {
    assert_says(&decide(1, "a,abstained\n0.1,0.2\n", "").1, &["a label is named \"abstained\""]);
    assert_says(&decide(1, "a,expected_loss\n0.1,0.2\n", "").1, &["a label is named \"expected_loss\""]);
    assert_says(
        &decide(1, "label,a\nx,0.2\n", "--review-queue q.csv").1,
        &["an identifier is named \"label\""],
    );
}

#[test]
fn a_file_that_is_no_table_of_probabilities_is_refused() {
    assert_says(&decide(1, "", "").1, &["x.csv", "empty"]);
    assert_says(&decide(1, "a,a\n0.1,0.2\n", "").1, &["two columns"]);
    assert_says(&decide(1, "a,b\n0.1,0.2\n0.3\n0.1,0.2\n", "").1, &["line 3"]);
    assert_says(&decide(1, "name,town\nAda,Ely\n", "").1, &["no column holds numbers"]);
    assert_says(&sandbox().fails(&format!("decide absent.csv {HAMMING}")), &["absent.csv", "no such file"]);
}

#[test]
fn each_loss_keeps_its_limits_on_labels() {
    let sandbox = sandbox();
    let names: Vec<_> = (0..2_001).map(|label| format!("y{label}")).collect();
    sandbox.write("wide.csv", format!("{}\n{}\n", names.join(","), ["0.25"; 2_001].join(",")));
    assert_says(
        &sandbox.fails("decide wide.csv --loss gmean --cost 0.5/K"),
        &["at most 2000 labels", "2001"],
    );
    assert_eq!(sandbox.ok("decide wide.csv --loss f1 --cost 0.5/K").lines().count(), 2);
    assert_says(&sandbox.fails("decide p.csv --labels sea --loss rank --cost 0.1"), &["at least 2 labels"]);
}

#[test]
fn rounding_just_outside_the_range_is_clamped_with_one_warning() {
    let (output, message) = decide(0, "id,a,b\nt1,1.00001,-0.0001\nt2,0.7,1.0000001\n", "");
    assert_eq!(output, "id,a,b,abstained,expected_loss\nt1,1,0,0,0\nt2,?,1,1,0.2\n");
    assert_eq!(message.matches("warning").count(), 1);
    assert_says(&message, &["3 of them"]);
    let (_, message) = decide(1, "a,b\n1.002,0.1\n", "");
    assert!(message.contains("correct it") && !message.contains("logits"), "{message}");
}

#[test]
fn a_long_table_is_pointed_out() {
    let long = "tag,ticket,p\nsea,t1,0.9\nsky,t1,0.9\nsea,t2,0.9\nsky,t2,0.1\n";
    assert_says(&decide(0, long, "").1, &["warning", "--long ticket,tag,p"]);
    let single = "ticket,town,p\nt1,Ely,0.9\nt2,Ely,0.9\nt3,Rye,0.9\n";
    assert!(!decide(0, single, "").1.contains("warning"));
}

#[test]
fn an_arff_file_says_which_columns_are_labels() {
    let arff = "@relation 'out: -C -2'\n@attribute u numeric\n@attribute a numeric\n@attribute b numeric\n@data\n0.3,0.9,0.1\n";
    assert_eq!(decide(0, arff, "").0, "a,b,abstained,expected_loss\n1,0,0,0.2\n");
}

#[test]
fn scores_inside_a_cell_are_read_or_named_as_the_cause() {
    let sandbox = super::sandbox();
    sandbox.write("p.csv", "id,scores\nt1,\"{'sea': 0.9, 'sky': 0.2}\"\n");
    assert!(sandbox.ok("decide p.csv --cost 0.2").starts_with("id,sea,sky,abstained,expected_loss\nt1,1,0,"));
    sandbox.write("p.csv", "id,scores\nt1,\"{'sea': [0.1, 0.9], 'sky': [0.8, 0.2]}\"\n");
    assert_says(&sandbox.fails("decide p.csv --cost 0.2"), &["\"scores\" has lists or records"]);
}
