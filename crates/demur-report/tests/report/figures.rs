use demur_report::{Figures, Options, Report, TradeOff, Width};
use serde_json::json;

use crate::run::{LOSSES, Run, assert_says, figure_names, report, shown, text};

const NETWORK: &str = "5 × ResNet-18, last stage fine-tuned, 6 epochs, rate 0.01, momentum 0.9, batch 64";

#[test]
fn the_papers_figures_have_its_numbers_and_name_the_network() {
    let (tabular, images) = (Run::paper(), Run::images("resnet18", NETWORK));
    for loss in LOSSES {
        for learner in ["br+lr", "ecc+lr", "br+svm", "ecc+svm-linear"] {
            tabular.usual(["d", learner, loss], 0.5);
        }
        images.usual(["photos", "resnet18", loss], 0.2);
    }
    let report = report(&[&tabular, &images], Figures::Svg);
    let numbered: Vec<_> = figure_names(&report).iter().filter_map(|it| it.strip_prefix("figure-")).collect();
    assert_eq!(
        numbered.join(" "),
        "01-hamming 02-rank 03-subset 04-f1 05-jaccard 06-resnet18 07-gain 08-hamming 09-rank 10-subset 11-f1 \
         12-jaccard"
    );
    assert!(!figure_names(&report).iter().any(|name| name.starts_with("curves")));

    let words = |name: &str| shown(&text(&report, &format!("figures/figure-{name}.svg"))).join(" ");
    assert_says(&words("08-hamming"), &["br+svm", "ecc+svm-linear"]);
    assert_says(
        &words("06-resnet18"),
        &[NETWORK, "Nguyen and Hüllermeier use VGG16.", "rank loss", "Jaccard"],
    );
    assert_says(&words("07-gain"), &[&format!("Images: {NETWORK}."), "SEP, images"]);
}

#[test]
fn an_image_run_alone_has_figure_6_and_no_figure_7() {
    let run = Run::images("evgg16", "5 × VGG16");
    run.usual(["photos", "evgg16", "hamming"], 0.2);
    let report = run.report(Figures::Svg);
    assert_eq!(figure_names(&report), ["figure-06-evgg16", "trade-off-hamming"]);
    assert!(shown(&text(&report, "figures/figure-06-evgg16.svg")).contains(&"5 × VGG16.".to_owned()));
}

#[test]
fn the_same_tables_give_the_same_bytes_on_any_threads_but_for_the_pdfs() {
    let run = Run::new();
    run.usual(["d", "a", "hamming"], 1.0);
    run.usual(["d", "b", "hamming"], 0.8);
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut report = pool.install(|| run.report(Figures::All));
        report.files.retain(|file| !file.path.ends_with(".pdf"));
        report
    });
    assert!(one.files.iter().any(|file| file.path == "figures/curves-hamming.png"));
    assert!(one == two);
}

#[test]
fn figures_can_be_left_out() {
    let run = Run::new();
    run.usual(["d", "a", "hamming"], 1.0);
    assert!(!run.report(Figures::Svg).files.iter().any(|file| file.path.ends_with(".png")));
    let report = run.report(Figures::None);
    assert!(figure_names(&report).is_empty() && !text(&report, "report.html").contains("<svg"));
}

#[test]
fn degenerate_results_are_drawn_without_nonsense() {
    let run = Run::paper();
    run.curve(["perfect", "br+lr", "hamming"], 0.0, &[[0.0, 0.0, 0.0]]);
    run.point(["perfect", "mlc-only", "hamming"], "mlc", [0.0, 0.0, 0.0, 0.0]);
    run.point(["par-only", "br+lr", "new-measure"], "par", [1e-12, 1e9, 0.0, 1.0]);
    run.credal(["perfect", "branching"], "missing,0.8,", [0.0; 6]);
    let report = run.report(Figures::Svg);
    assert!(figure_names(&report).len() >= 4);
    for file in &report.files {
        let text = text(&report, &file.path);
        let nonsense =
            text.split(|letter: char| !letter.is_alphabetic()).find(|it| ["NaN", "inf"].contains(it));
        assert_eq!(nonsense, None, "{}", file.path);
    }
}

#[test]
fn the_pdf_embeds_its_fonts() {
    let chart = TradeOff::new("x", "y").title("Bold").series("a", [(1.0, 2.0), (2.0, 1.0)]);
    let pdf = chart.pdf().unwrap();
    assert_says(&String::from_utf8_lossy(&pdf), &["%PDF-", "+DejaVuSans-Bold", "/FontFile2", "/ToUnicode"]);
}

#[test]
fn the_png_has_a_point_where_the_svg_has_it() {
    let chart = TradeOff::new("x", "y").series("", [(1.0, 2.0), (f64::NAN, 1.0)]).y_target("Target", 3.0);
    let svg = String::from_utf8(chart.svg().unwrap()).unwrap();
    let attribute = |name: &str| -> usize {
        svg.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().parse().unwrap()
    };
    assert_eq!(svg.matches("<circle").count(), 1);

    let bytes = chart.png().unwrap();
    let mut decoder = png::Decoder::new(&bytes[..]);
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    let view: usize = svg.split("viewBox=\"0 0 ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    let [x, y] = ["cx", "cy"].map(|name| attribute(name) * frame.width as usize / view);
    assert_eq!(pixels[y * frame.line_size + 3 * x..][..3], [0x00, 0x72, 0xB2]);
    assert_eq!(pixels[..3], [255; 3]);
}

#[test]
fn bands_are_the_default_but_for_the_papers_layout() {
    for (report, expected) in [
        (json!({}), true),
        (json!({ "bands": false }), false),
        (json!({ "layout": "paper" }), false),
        (json!({ "layout": "paper", "bands": true }), true),
    ] {
        let (run, setting) =
            (Run::described(json!({ "config": { "report": report } })), ["d", "a", "hamming"]);
        run.usual(setting, 1.0);
        for (fold, cost) in [(0, 0.1), (1, 0.1), (0, 0.3), (1, 0.3)] {
            run.fold(setting, "sep", fold, [cost, 0.5 + 0.01 * fold as f64, 0.2, 0.4]);
        }
        let figure = shown(&text(&run.report(Figures::Svg), "figures/curves-hamming.svg"));
        assert_eq!(figure.contains(&"95 % interval".to_owned()), expected, "{report}");
    }
}

#[test]
fn panels_share_their_titles_and_fit_their_data() {
    let run = Run::new();
    for dataset in ["d1", "d2", "d3"] {
        run.curve([dataset, "a", "hamming"], 0.05, &[[0.1, 0.02, 0.03], [0.5, 0.05, 0.0]]);
    }
    let figure = shown(&text(&run.report(Figures::Svg), "figures/trade-off-hamming.svg"));
    assert_eq!(figure.iter().filter(|text| text.starts_with("Hamming")).count(), 1);
    assert!(figure.iter().filter_map(|text| text.parse::<f64>().ok()).all(|tick| tick <= 3.0), "{figure:?}");
}

#[test]
fn a_figure_has_the_width_asked_for_and_keeps_its_type_and_its_numbers() {
    let run = Run::described(json!({ "config": { "report": { "width": "84mm" } } }));
    for dataset in 0..8 {
        run.usual([&dataset.to_string(), "a", "hamming"], 1.0);
    }
    let narrow = run.report(Figures::Svg);
    let options = Options { figures: Figures::Svg, width: Some("7in".parse().unwrap()), control: None };
    let wide = Report::from_folders([run.path()], &options).unwrap();
    for (report, width) in [(&narrow, 3.307), (&wide, 7.0)] {
        let svg = text(report, "figures/curves-hamming.svg");
        let number = |after: &str| -> Vec<f64> {
            let digits =
                |rest: &str| rest.split(|it: char| it != '.' && !it.is_ascii_digit()).next()?.parse().ok();
            svg.split(after).skip(1).filter_map(digits).collect()
        };
        assert_eq!(number(" width=\"")[0], width);
        assert!(number(" height=\"")[0] < 8.5);
        let points_per_unit = 72.0 * width / number("viewBox=\"0 0 ")[0];
        assert!(number("font-size=\"").iter().all(|size| size * points_per_unit > 6.99));
    }
    let numbers =
        |report, name| text(report, &format!("figures/{name}.csv")).split_once('\n').unwrap().1.to_owned();
    let continued = numbers(&narrow, "curves-hamming") + &numbers(&narrow, "curves-hamming-2");
    assert_eq!(continued, numbers(&wide, "curves-hamming"));
    assert_says(&continued, &[r#""7","a","SEP","Cost of abstention","Abstention (% of labels)",0.3,20,,"#]);
    assert!(["3.3", "wide", "1in", "NaNin", "-4in"].iter().all(|text| text.parse::<Width>().is_err()));
}

#[test]
fn a_long_table_is_continued_in_floats_that_two_columns_can_hold() {
    let run = Run::new();
    let points: Vec<_> = (1..=100).map(|step| [f64::from(step) / 200.0, 0.5, 0.5]).collect();
    run.curve(["d", "a", "hamming"], 1.0, &points);
    let latex = text(&run.report(Figures::None), "tables/curves-hamming.tex");
    assert_eq!(
        [r"\begin{table}", r"\label", "longtable", " & 50.00 "].map(|it| latex.matches(it).count()),
        [3, 1, 0, 101]
    );
}
