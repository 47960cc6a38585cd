//! One small file of each kind, in the forms that people, Windows and spreadsheets give it.

use std::io::Write;

use demur_data::{Dataset, read_text};

use crate::support::{Folder, assert_mentions, assert_refused, load, options, read, show};

const CSV: &str = "id,size,town,sea,café\na,1234.5,Genève,1,0\nb,-0.25,Bonn,0,1\nc,0.93,Bonn,1,1\n";
const ARFF: &str = "@relation r\n@attribute id string\n@attribute size real\n@attribute town {Bonn,Genève}\n\
                    @attribute sea {0,1}\n@attribute café {0,1}\n@data\na,1234.5,Genève,1,0\nb,-0.25,Bonn,0,1\nc,0.93,Bonn,1,1\n";
const XML: &str =
    "<?xml version=\"1.0\"?>\n<labels>\n<label name=\"café\"/>\n<label name=\"sea\"/>\n</labels>\n";
const SETTINGS: &str = "id=id labels=sea,café";
const READING: &str = "#id|size|~town|+sea|+café / a|1234.5|Genève|1|0 / b|-0.25|Bonn|0|1 / c|0.93|Bonn|1|1";

/// The same text in other bytes.
fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let (marked, halves) = (format!("\u{feff}{text}"), text.as_bytes().split_at(text.len() / 2));
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    bzip2.write_all(text.as_bytes()).unwrap();
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("mixed line ends", text.replacen('\n', "\r\n", 2).into()),
        ("no last newline", text.trim_end().into()),
        ("Ctrl-Z", format!("{text}\x1a").into()),
        ("byte-order mark", marked.clone().into()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("gzip", gzip(marked.as_bytes())),
        ("gzip in two members", [gzip(halves.0), gzip(halves.1)].concat()),
        ("bzip2", bzip2.finish().unwrap()),
    ]
}

#[test]
fn every_text_format_takes_every_encoding() {
    let libsvm = ("a.txt", "0,1 1:0.5\n 2:3\n", "", "x1|x2|+y0|+y1 / 0.5|0|1|1 / 0|3|0|0");
    for (name, text, settings, reading) in
        [("a.csv", CSV, SETTINGS, READING), ("a.arff", ARFF, SETTINGS, READING), libsvm]
    {
        for (form, bytes) in encodings(text) {
            assert_eq!(read(name, bytes, settings), reading, "{name}, {form}");
        }
    }
    let folder = Folder::new();
    for (form, bytes) in encodings(XML) {
        assert_eq!(read_text(folder.write("a.xml", bytes)).unwrap().trim_end(), XML.trim_end(), "{form}");
        assert_eq!(
            show(&Dataset::load(folder.write("a.arff", ARFF), &options("")).unwrap()),
            READING,
            "{form}"
        );
    }
}

#[test]
fn a_table_reads_as_the_clean_one() {
    let each_line =
        |change: fn(&str) -> String| CSV.lines().map(|line| change(line) + "\n").collect::<String>();
    let (semicolons, rows) = (CSV.replace(',', ";"), CSV.split_once('\n').unwrap().1);
    let forms = [
        CSV.replace(',', "\t"),
        CSV.replace(',', "|"),
        CSV.replace(',', " "),
        CSV.replace(',', " , "),
        CSV.replace(',', ",\u{a0}"),
        semicolons.clone(),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1234", "1.234"),
        semicolons.replace('.', ",").replace("1234", "1\u{202f}234"),
        CSV.replace("1234.5", "\"1,234.5\""),
        CSV.replace("1234.5", "\"1234,5\"").replace("-0.25", "\"-0,25\"").replace("0.93", "\"0,93\""),
        CSV.replace("1234.5", "1.2345E+03").replace('-', "−").replace("0.93", "93%"),
        CSV.replace(",1,0\n", ",TRUE,False\n")
            .replace(",0,1\n", ",no,Yes\n")
            .replace(",1,1\n", ",1.0,1.00\n"),
        format!("sep=;\n{semicolons}"),
        format!("\"sep=;\"\n{semicolons}"),
        format!("Tickets\n\n{CSV}"),
        format!("Tickets,,,,\nExported,2024-03-14,,,\n,,,,\n{CSV}"),
        format!("# made on Monday, by hand\n{CSV}"),
        format!(",,,Labels,\n{CSV}"),
        format!("# {CSV}"),
        format!("{},,,,\n \n", CSV.replace("\nb", "\n\n,,,,\nb")),
        format!("id ,size ,town ,sea ,café \n{rows}"),
        each_line(|line| format!("{line},,")),
        each_line(|line| format!(",{line}")),
        each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
    ];
    for form in forms {
        assert_eq!(read("a.csv", &form, SETTINGS), READING, "{form}");
    }
    assert_mentions(&load("a.csv", format!("Tickets\n{CSV}"), SETTINGS).unwrap().warnings, "line 2");
}

#[test]
fn the_index_of_pandas_and_the_row_names_of_r_are_identifiers() {
    let forms = [
        ",x,y\n1,0.5,1\n2,2,0\n",
        "\"\",\"x\",\"y\"\n\"1\",0.5,1\n\"2\",2,0\n",
        "\"x\" \"y\"\n\"1\" 0.5 1\n\"2\" 2 0\n",
    ];
    for form in forms {
        assert_eq!(read("a.csv", form, "labels=y"), "#|x|+y / 1|0.5|1 / 2|2|0", "{form}");
    }
}

#[test]
fn marks_of_a_missing_value_are_text_only_in_quotes() {
    let text = "x,area,y\nNA,\"NA\",NA\n#N/A,NA,?\n,none,\n1,EU,1\n";
    assert_eq!(read("a.csv", text, "labels=y"), "x|~area|+y / ?|NA|? / ?|?|? / ?|none|? / 1|EU|1");
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let text = "x;y\n1,234;1\n2,500;0\n";
    assert_refused(load("a.csv", text, "labels=y"), &["line 2", "\"1,234\"", "decimal = \"comma\""]);
    assert_eq!(read("a.csv", text, "labels=y decimal=comma"), "x|+y / 1.234|1 / 2.5|0");
    assert_eq!(read("a.csv", text, "labels=y decimal=point"), "x|+y / 1234|1 / 2500|0");

    // Lists of label numbers do not show that the file has decimal commas.
    assert_refused(
        load("a.tsv", "x\ty\n1.234\t0,3\n", "labels=list:y"),
        &["\"1.234\"", "decimal = \"comma\""],
    );
    assert_eq!(read("a.tsv", "a\tb\tx\ty\n0,5\t0,5\t1.234\t1\n", "labels=y"), "a|b|x|+y / 0.5|0.5|1234|1");

    let text = "0.5,1\n1.5,0\n";
    assert_refused(load("a.csv", text, "labels=last:1"), &["line 1", "header_line = "]);
    assert_eq!(read("a.csv", text, "labels=last:1 header_line=0"), "column1|+column2 / 0.5|1 / 1.5|0");
    assert_eq!(read("a.csv", "a:b\nx:y\n2:1\n", "labels=y header_line=2 delimiter=:"), "x|+y / 2|1");
}

#[test]
fn faults_are_refused_with_their_place() {
    let faults = [
        ("-0.25", "#DIV/0!", "line 3, column \"size\": \"#DIV/0!\" is not a number"),
        ("-0.25", "inf", "line 3, column \"size\": the number is infinite"),
        ("-0.25", "-0,25", "line 3: cell 6"),
        ("Bonn,0,1", "Bonn,0", "line 3: the row has 4 of 5 cells"),
        ("Bonn,0,1", "Bonn,2,1", "line 3, column \"sea\": \"2\" is no value for a label"),
        ("b,", "\"b,", "line 3: a quote is not closed"),
        ("town", "size", "line 1, column \"size\": two columns"),
        (CSV, "", "it is empty"),
        (CSV, "id,sea,café\n", "no rows"),
        (CSV, "PK\x03\x04", "save the sheet as CSV"),
        (CSV, "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ];
    for (clean, faulty, message) in faults {
        assert_refused(load("a.csv", CSV.replace(clean, faulty), SETTINGS), &["a.csv", message]);
    }
    for (form, mut bytes) in encodings(CSV).into_iter().filter(|(form, _)| form.contains("zip")) {
        bytes.truncate(bytes.len() - 6);
        assert_refused(load(form, bytes, SETTINGS), &["cut off"]);
    }
}

#[test]
fn what_may_not_be_meant_as_data_gets_a_warning() {
    let warnings =
        |text: &str, more: &str| load("a.csv", text, &format!("{SETTINGS} {more}")).unwrap().warnings;
    assert!(warnings(CSV, "").is_empty());
    let prices = CSV.replace("1234.5", "$12").replace("-0.25", "$3.50").replace("0.93", "$1");
    assert_mentions(&warnings(&prices, ""), "\"size\" is read as categories");
    assert!(warnings(&prices, "nominal=size").is_empty());
    assert_mentions(&warnings(&format!("{CSV}Total,1235.18,,,\n"), ""), "last row is called \"Total\"");
    assert_mentions(&warnings(&CSV.replace("\na,", "\n,-,,,\na,"), ""), "every feature is missing in row 1;");
}

#[test]
fn a_number_is_never_read_otherwise_because_the_file_is_long() {
    // The first cell, what another column shows, the last cell, and what the first is then in a short file.
    for (other, last, first) in [("7", "2,5", 1234.0), ("0.5", "2,5", 1234.0), ("0,5", "2.5", 1.234)] {
        let file = |rows: usize| {
            let row = |cell: &str| format!("{cell}\t{other}\t{other}\t1\n");
            format!("x\ta\tb\ty\n{}{}{}", row("1.234"), row("3").repeat(rows), row(last))
        };
        assert_eq!(load("a.tsv", file(2), "labels=y").unwrap().features.matrix().to_dense()[[0, 0]], first);
        assert_refused(
            load("a.tsv", file(40_000), "labels=y"),
            &["line 40003", "another decimal mark", "decimal = "],
        );
        assert!(load("a.tsv", file(40_000), "labels=y decimal=comma").is_ok());
    }
}

#[test]
fn an_encoding_is_never_guessed() {
    let legacy = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let early = "a,1\n".repeat(100_000);
    for (name, text, line) in [
        ("a.csv", format!("x,y\n{early}é,1\n"), 100_002),
        ("a.arff", format!("@attribute x string\n@attribute y real\n@data\n{early}é,1\n"), 100_004),
        ("a.jsonl", "{\"x\":\"a\",\"y\":1}\n{\"x\":\"é\",\"y\":1}\n".into(), 2),
        ("a.json", "[{\"x\":\"a\",\"y\":1},\n{\"x\":\"é\",\"y\":1}]".into(), 2),
    ] {
        let fault = format!("line {line}: this is not UTF-8");
        assert_refused(load(name, legacy(&text), "labels=y id=x"), &[&fault, "encoding = \"windows-1252\""]);
        assert!(read(name, legacy(&text), "labels=y id=x encoding=windows-1252").ends_with("/ é|1"));
    }
    let unmarked: Vec<u8> = "x,y\n5,1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(load("a.csv", &unmarked, "labels=y"), &["NUL bytes", "utf-16le"]);
    assert_eq!(read("a.csv", &unmarked, "labels=y encoding=utf-16le"), "x|+y / 5|1");
    // No option can name the encoding of a config.
    assert_eq!(read_text(Folder::new().write("c.toml", legacy("# café\n"))).unwrap(), "# café\n");
}

#[test]
fn a_named_encoding_is_used_and_checked() {
    let text = "город,y\nТверь,1\n";
    let legacy = encoding_rs::WINDOWS_1251.encode(text).0;
    assert_eq!(read("a.csv", &legacy, "labels=y encoding=cp1251"), "~город|+y / Тверь|1");
    assert_eq!(read("a.csv", format!("\u{feff}{text}"), "labels=y encoding=cp1251"), "~город|+y / Тверь|1");
    assert_eq!(
        read("a.csv", encoding_rs::SHIFT_JIS.encode("表,y\n5,1\n").0, "labels=y encoding=cp932"),
        "表|+y / 5|1"
    );
    assert_refused(load("a.csv", &legacy, "labels=y encoding=utf_8"), &["line 1: this is not UTF-8"]);
    assert_refused(
        load("a.csv", b"x,y\n\xff\xff,1\n", "labels=y encoding=cp932"),
        &["not all of it is text in Shift_JIS"],
    );
    assert_refused("klingon".parse::<demur_data::Encoding>(), &["no encoding"]);

    // demur's own predictions are UTF-8, whatever their truth is in.
    let (folder, mut options) = (Folder::new(), options("labels=y encoding=cp1251"));
    options.shared = true;
    for bytes in [text.as_bytes(), &legacy] {
        assert_eq!(
            show(&Dataset::load(folder.write("a.csv", bytes), &options).unwrap()),
            "~город|+y / Тверь|1"
        );
    }
}

#[test]
fn a_header_that_looks_like_a_row_gets_a_warning() {
    let warns = |text: &str| {
        let reader = demur_data::TableReader::open(Folder::new().write("a.csv", text), &Default::default());
        reader
            .unwrap()
            .warnings()
            .iter()
            .any(|warning| warning.message.plain().contains("header looks like data"))
    };
    for text in [
        "It is late\t2\tab\nWhat a day\t0,10\tcd\n",
        "t1,sea\nt2,sky\n",
        "waves,sea\nblue,sky\nsand,sea\n",
        "late\t0,3,4\nearly\t1\n",
    ] {
        assert!(warns(text), "{text}");
    }
    for text in [
        CSV,
        ",0,1\n0,0.5,1\n1,0,0\n",
        "id,17,3\na,0.5,1\n",
        "x1,x2,y\n0.5,3,1\n",
        "town,2023,2024\nBonn,5,7\n",
        "0\n5\n0\n",
    ] {
        assert!(!warns(text), "{text}");
    }
}
