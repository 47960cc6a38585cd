//! Reduces a picture to 256 colours, which makes its PNG several times smaller.
//!
//! A general quantiser shifts every colour a little. Here white and the inks are the commonest, and stay exact.

use std::cmp::Reverse;
use std::collections::HashMap;

type Colour = [u8; 3];

const WHITE: Colour = [255; 3];
/// Most of a figure is white, and is passed over this many pixels at a time.
const STRIDE: usize = 16;
/// The squared distance within which a rarer colour shares a commoner one's place in the palette.
const ALIKE: i32 = 100;

/// The palette, with white first, and each pixel's place in it. `rgba` has four bytes for each pixel, and is opaque.
pub(super) fn indexed(rgba: &[u8]) -> (Vec<Colour>, Vec<u8>) {
    let mut counts: HashMap<Colour, usize> = HashMap::new();
    each_run(rgba, |colour, run| *counts.entry(colour).or_default() += run.len());
    let mut colours: Vec<Colour> = counts.keys().copied().collect();
    colours.sort_by_cached_key(|colour| (Reverse(counts[colour]), *colour));

    let mut palette = vec![WHITE];
    let mut indices = HashMap::new();
    for colour in colours {
        let distances = palette.iter().map(|&other| distance(colour, other));
        let (mut index, gap) = distances.enumerate().min_by_key(|&(_, gap)| gap).unwrap_or_default();
        if gap > ALIKE && palette.len() < 256 {
            index = palette.len();
            palette.push(colour);
        }
        indices.insert(colour, index as u8);
    }
    let mut pixels = vec![0; rgba.len() / 4];
    each_run(rgba, |colour, run| pixels[run].fill(indices[&colour]));
    (palette, pixels)
}

/// Visits short runs of one colour, which between them hold every pixel that is not white.
fn each_run(rgba: &[u8], mut visit: impl FnMut(Colour, std::ops::Range<usize>)) {
    for (number, stretch) in rgba.chunks(4 * STRIDE).enumerate() {
        if stretch == [255; 4 * STRIDE] {
            continue;
        }
        let mut start = number * STRIDE;
        for run in stretch.as_chunks::<4>().0.chunk_by(|a, b| a == b) {
            let [red, green, blue, _] = run[0];
            visit([red, green, blue], start..start + run.len());
            start += run.len();
        }
    }
}

fn distance(a: Colour, b: Colour) -> i32 {
    let square = |channel: usize| (i32::from(a[channel]) - i32::from(b[channel])).pow(2);
    square(0) + square(1) + square(2)
}
