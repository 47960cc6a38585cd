//! The benchmark data sets under `DEMUR_DATA_DIR`, whose attributes are all numbers or 0 and 1.

use std::fs::read_to_string;
use std::path::PathBuf;

use demur_core::{Labels, Matrix, SparseMatrix};
use demur_data::arff::{HeaderParser, Row, Value, parse_label_xml};
use demur_learn::ndarray::Array2;

pub(crate) fn read(name: &str) -> (Matrix, Labels) {
    let folder = PathBuf::from(std::env::var_os("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is set")).join(name);
    let [arff, xml] =
        ["arff", "xml"].map(|kind| read_to_string(folder.join(format!("{name}.{kind}"))).unwrap());
    let (mut lines, mut parser) = (arff.lines(), HeaderParser::new());
    let header = lines.by_ref().find_map(|line| parser.push_line(line).unwrap()).unwrap();
    // The labels come last in all these files.
    let count = parse_label_xml(&xml).unwrap().len();
    let width = header.attributes.len() - count;

    let (mut features, mut labels, mut row) = (SparseMatrix::new(width), Vec::new(), Row::default());
    for line in lines {
        if header.parse_row(line, &mut row).unwrap() {
            let mut values = vec![0.0; width + count];
            for (at, value) in &row.values {
                values[*at] = match *value {
                    Value::Number(number) => number,
                    Value::Category(category) => category as f64,
                    _ => panic!("{name} has {value:?}"),
                };
            }
            features.push_row(values[..width].iter().copied().enumerate()).unwrap();
            labels.extend(values[width..].iter().map(|&value| value == 1.0));
        }
    }
    let labels = Array2::from_shape_vec((features.rows(), count), labels).unwrap();
    (features.into(), labels.into())
}
