//! Model files. One that opens must predict, or say why not.

#![no_main]

use demur::{Model, Outputs, ReadOptions, Silent, Wanted};
use demur_core::ndarray::Array2;
use demur_core::{ColumnKind, Features};
use demur_fuzz::decisions::assert_probabilities;
use demur_fuzz::{file, sealed_again, start};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    _ = Model::from_bytes(input);
    if let Ok(model) = Model::from_bytes(&sealed_again(input)) {
        predict(&model);
        predict_file(&model);
        Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    }
});

/// Rows of zeros, of gaps, and of each feature's last category or a number, with a text each.
fn predict(model: &Model) {
    let columns = model.columns();
    let value = |(row, column): (usize, usize)| match (row, &columns[column].kind) {
        (_, ColumnKind::Text) => 0.0,
        (0, _) => f64::NAN,
        (_, ColumnKind::Nominal(categories)) if categories.is_empty() => f64::NAN,
        (1, _) => 0.0,
        (_, ColumnKind::Nominal(categories)) => (categories.len() - 1) as f64,
        (_, ColumnKind::Numeric) => -2.5,
    };
    let with_text = columns.iter().filter(|column| column.kind == ColumnKind::Text);
    let texts = with_text.map(|_| ["", "my card is lost", "卡丢了 🙂"].map(Into::into).to_vec()).collect();
    let matrix = Array2::from_shape_fn((3, columns.len()), value);
    let features = Features::with_texts(columns, matrix, texts).unwrap();
    _ = model.unconverged();
    if let Ok(probabilities) = model.probabilities(&features) {
        assert_probabilities(&probabilities);
    }
    if let Ok(bounds) = model.bounds(&features) {
        assert_probabilities(&bounds.mapv(|bounds| bounds.probabilities().0));
        assert_probabilities(&bounds.mapv(|bounds| bounds.probabilities().1));
    }
}

/// The table has the columns of the models that the fuzzer starts from.
fn predict_file(model: &Model) {
    let path = file("sample.csv", "ticket,length,channel,age\nt0,0.5,web,\nt1,-1,fax,2\n");
    let mut outputs = Outputs::default();
    outputs.decisions = path.with_file_name("predicted.csv");
    for wanted in [Wanted::Probabilities, Wanted::Bounds] {
        _ = demur::predict_to(model, &path, wanted, &ReadOptions::default(), &outputs, &Silent);
    }
}
