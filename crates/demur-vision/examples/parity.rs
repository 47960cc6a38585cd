//! demur's half of `scripts/vision_parity.py`: `parity LIST OUT [KEY=VALUE]…`
//!
//! Each line of LIST is an image's path, a tab, and its labels as one word of `1`, `0` and `?`. The program
//! trains one member on them all. It writes the frozen part's output and the weights before and after
//! training into the folder OUT, and prints the seconds and the probabilities as JSON.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use demur_core::{Labels, Silent};
use demur_vision::{Member, Options, check};
use ndarray::Array2;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [list, out, settings @ ..] = &arguments[..] else {
        return Err("usage: parity LIST OUT [KEY=VALUE]…".into());
    };
    let mut options = Options::default();
    for setting in settings {
        let (key, value) = setting.split_once('=').ok_or("a setting is KEY=VALUE")?;
        options.set(key, value)?;
    }
    let (mut images, mut values) = (Vec::new(), Vec::new());
    for line in fs::read_to_string(list)?.lines() {
        let (path, labels) = line.split_once('\t').ok_or("a line is PATH, a tab and LABELS")?;
        images.push(PathBuf::from(path));
        values.extend(labels.chars().map(|label| (label != '?').then_some(label == '1')));
    }
    let inputs = check(&options, &images, &Silent)?;
    let labels = Labels::from(Array2::from_shape_vec((images.len(), values.len() / images.len()), values)?);
    let (rows, out): (Vec<usize>, _) = ((0..images.len()).collect(), Path::new(out));

    let start = Instant::now();
    let prepared = inputs.prepare(&Silent)?;
    let prepare = start.elapsed().as_secs_f64();
    fs::write(out.join("prepared.safetensors"), prepared.to_bytes()?)?;

    let mut member = Member::new(&options, &prepared, labels.count(), 0)?;
    fs::write(out.join("before.safetensors"), member.to_safetensors()?)?;
    let start = Instant::now();
    member.train(&rows, &labels, &Silent)?;
    let train = start.elapsed().as_secs_f64();
    fs::write(out.join("after.safetensors"), member.to_safetensors()?)?;

    let probabilities: Vec<f64> = member.predict(&rows)?.into_iter().collect();
    println!("{}", serde_json::json!({ "prepare": prepare, "train": train, "probabilities": probabilities }));
    Ok(())
}
