//! A plotters backend that draws smooth lines and text straight into an indexed PNG.
//!
//! Plotters' own bitmap backend leaves wide lines and markers jagged and ignores the bearings of letters.
//! Here a pixel is one byte: a tint of one of the inks. That keeps figures quick to encode and small to commit.

use std::collections::HashMap;
use std::convert::Infallible;
use std::rc::Rc;

use ab_glyph::Font;
use ab_glyph_rasterizer::{Rasterizer, point};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontStyle,
    FontTransform,
};

use super::UNITS;
use super::style::INKS;
use super::text::{self, Face, SIZE_PER_EM};

/// Pixels to a unit. A figure of four columns then prints across a page at 300 dots to the inch or more.
const SCALE: f64 = 2.5 / UNITS;
const DOTS_PER_METRE: u32 = 11_811;
const TINTS: usize = 256 / INKS.len();
/// The steps from clear to opaque at a smoothed edge.
const STEPS: usize = 15;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;
/// A letter's pixels, from its origin on the baseline, with their coverage.
type Letter = Rc<Vec<(i32, i32, f64)>>;

#[derive(Clone, Copy)]
struct Paint {
    colour: u8,
    opacity: f64,
}

pub(super) struct Canvas {
    size: (u32, u32),
    width: i32,
    height: i32,
    /// Indices into the palette, where 0 is white.
    pixels: Vec<u8>,
    palette: Vec<[u8; 3]>,
    nearest: HashMap<[u8; 3], u8>,
    /// One more than the result of each blend worked out so far, by paint, background and step.
    blends: Vec<u16>,
    letters: HashMap<(char, u64, bool), Letter>,
}

impl Canvas {
    pub(super) fn new(size: (u32, u32)) -> Self {
        let [width, height] = [size.0, size.1].map(|length| (f64::from(length) * SCALE).ceil() as i32);
        let tints =
            |ink: [u8; 3]| (0..TINTS).map(move |tint| mix([255; 3], ink, tint as f64 / (TINTS - 1) as f64));
        Self {
            size,
            width,
            height,
            pixels: vec![0; width as usize * height as usize],
            palette: INKS.iter().flat_map(|ink| tints([ink.0, ink.1, ink.2])).collect(),
            nearest: HashMap::new(),
            blends: vec![0; 256 * 256 * (STEPS + 1)],
            letters: HashMap::new(),
        }
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = vec![];
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(self.palette.concat());
        encoder.set_filter(png::FilterType::NoFilter);
        encoder.set_compression(png::Compression::Default);
        let (xppu, yppu) = (DOTS_PER_METRE, DOTS_PER_METRE);
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit: png::Unit::Meter }));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        Ok(bytes)
    }

    fn index_of(&mut self, colour: [u8; 3]) -> u8 {
        let distance = |other: [u8; 3]| {
            let square = |channel: usize| (i32::from(other[channel]) - i32::from(colour[channel])).pow(2);
            square(0) + square(1) + square(2)
        };
        let search =
            || (0..=255).min_by_key(|&index| distance(self.palette[usize::from(index)])).unwrap_or(0);
        *self.nearest.entry(colour).or_insert_with(search)
    }

    fn paint(&mut self, colour: BackendColor) -> Paint {
        Paint { colour: self.index_of(colour.rgb.into()), opacity: colour.alpha }
    }

    fn blend(&mut self, x: i32, y: i32, paint: Paint, coverage: f64) {
        let share = if coverage < 1.0 { coverage * paint.opacity } else { paint.opacity };
        let step = (share * STEPS as f64 + 0.5) as usize;
        if step == 0 || x < 0 || y < 0 || x >= self.width || y >= self.height {
            return;
        }
        let at = y as usize * self.width as usize + x as usize;
        let (above, below) = (paint.colour as usize, self.pixels[at] as usize);
        let key = (above * 256 + below) * (STEPS + 1) + step;
        if self.blends[key] == 0 {
            let colour = mix(self.palette[below], self.palette[above], step as f64 / STEPS as f64);
            self.blends[key] = u16::from(self.index_of(colour)) + 1;
        }
        self.pixels[at] = (self.blends[key] - 1) as u8;
    }

    /// Fills whole pixels, so that grids, axes and bars have sharp edges.
    fn fill(&mut self, (left, top): (f64, f64), (width, height): (f64, f64), paint: Paint) {
        let span = |start: f64, length: f64, limit: i32| {
            let start = start.round() as i32;
            start.clamp(0, limit)..(start + (length.round() as i32).max(1)).clamp(0, limit)
        };
        let columns = span(left, width, self.width);
        let row = vec![paint.colour; columns.len()];
        for y in span(top, height, self.height) {
            if paint.opacity >= 1.0 {
                let start = y as usize * self.width as usize + columns.start as usize;
                self.pixels[start..start + row.len()].copy_from_slice(&row);
            } else {
                columns.clone().for_each(|x| self.blend(x, y, paint, 1.0));
            }
        }
    }

    /// A straight line with round ends, shaded by each pixel's distance from it.
    fn segment(&mut self, (x0, y0): (f64, f64), (x1, y1): (f64, f64), width: f64, paint: Paint) {
        let (dx, dy, half) = (x1 - x0, y1 - y0, width / 2.0);
        if dx == 0.0 || dy == 0.0 {
            return self.fill(
                (x0.min(x1) - half, y0.min(y1) - half),
                (dx.abs() + width, dy.abs() + width),
                paint,
            );
        }
        let (reach, square) = (half + 0.5, dx * dx + dy * dy);
        for y in (y0.min(y1) - reach) as i32..=(y0.max(y1) + reach) as i32 {
            let down = f64::from(y) + 0.5 - y0;
            let [a, b] = [down - reach, down + reach].map(|offset| x0 + dx * (offset / dy).clamp(0.0, 1.0));
            for x in (a.min(b) - reach) as i32..(a.max(b) + reach) as i32 + 1 {
                let across = f64::from(x) + 0.5 - x0;
                let along = ((across * dx + down * dy) / square).clamp(0.0, 1.0);
                self.blend(x, y, paint, reach - (across - along * dx).hypot(down - along * dy));
            }
        }
    }

    fn letter(&mut self, letter: char, face: Face) -> Letter {
        let outline = || {
            let font = text::font(face.bold);
            let height = face.size as f32 * font.height_unscaled() / font.units_per_em().unwrap_or(2048.0);
            let mut pixels = vec![];
            if let Some(glyph) = font.outline_glyph(font.glyph_id(letter).with_scale(height)) {
                let corner = glyph.px_bounds().min;
                let (left, top) = (corner.x as i32, corner.y as i32);
                glyph.draw(|x, y, coverage| pixels.push((left + x as i32, top + y as i32, coverage.into())));
                pixels.retain(|&(.., coverage)| coverage > 0.02);
            }
            Rc::new(pixels)
        };
        self.letters.entry((letter, face.size.to_bits(), face.bold)).or_insert_with(outline).clone()
    }
}

fn mix(below: [u8; 3], above: [u8; 3], share: f64) -> [u8; 3] {
    [0, 1, 2].map(|at| (f64::from(below[at]) * (1.0 - share) + f64::from(above[at]) * share).round() as u8)
}

fn scaled((x, y): BackendCoord) -> (f64, f64) {
    (f64::from(x) * SCALE, f64::from(y) * SCALE)
}

impl DrawingBackend for &mut Canvas {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect(at, at, &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn {
        if !fill {
            return self.draw_path([from, (to.0, from.1), to, (from.0, to.1), from], style);
        }
        let ((left, top), (right, bottom), paint) = (scaled(from), scaled(to), self.paint(style.color()));
        self.fill((left, top), (right.round() - left.round(), bottom.round() - top.round()), paint);
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let (path, paint): (Vec<_>, _) = (path.into_iter().map(scaled).collect(), self.paint(style.color()));
        for pair in path.windows(2) {
            self.segment(pair[0], pair[1], f64::from(style.stroke_width()) * SCALE, paint);
        }
        Ok(())
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        centre: BackendCoord,
        radius: u32,
        style: &S,
        fill: bool,
    ) -> Drawn {
        let ((cx, cy), radius, paint) =
            (scaled(centre), f64::from(radius) * SCALE, self.paint(style.color()));
        let half = f64::from(style.stroke_width()) * SCALE / 2.0;
        let reach = radius + half + 1.0;
        for y in (cy - reach) as i32..=(cy + reach) as i32 {
            for x in (cx - reach) as i32..=(cx + reach) as i32 {
                let outside = (f64::from(x) + 0.5 - cx).hypot(f64::from(y) + 0.5 - cy) - radius;
                self.blend(x, y, paint, 0.5 - if fill { outside } else { outside.abs() - half });
            }
        }
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let (corners, paint): (Vec<_>, _) =
            (path.into_iter().map(scaled).collect(), self.paint(style.color()));
        let least = corners.iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.min(b.1))).unwrap_or_default();
        let most = corners.iter().fold(least, |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let (left, top) = (least.0.floor() - 1.0, least.1.floor());
        let mut shape = Rasterizer::new((most.0 - left) as usize + 2, (most.1 - top) as usize + 1);
        let local = |&(x, y): &(f64, f64)| point((x - left) as f32, (y - top) as f32);
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            shape.draw_line(local(from), local(to));
        }
        shape.for_each_pixel_2d(|x, y, coverage| {
            if coverage > 0.02 {
                self.blend(left as i32 + x as i32, top as i32 + y as i32, paint, coverage.into());
            }
        });
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let face =
            Face { size: style.size() / SIZE_PER_EM * SCALE, bold: matches!(style.style(), FontStyle::Bold) };
        let ((x, y), paint) = (scaled(at), self.paint(style.color()));
        let mut advance = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -face.width(text) / 2.0,
            HPos::Right => -face.width(text),
        };
        // The same baselines as plotters writes into SVG.
        let baseline = match style.anchor().v_pos {
            VPos::Top => 0.76,
            VPos::Center => 0.28,
            VPos::Bottom => -0.28,
        };
        let (baseline, turn): (_, FontTransform) = ((baseline * face.size).round() as i32, style.transform());
        for letter in text.chars() {
            let start = advance.round() as i32;
            for &(dx, dy, coverage) in self.letter(letter, face).iter() {
                let (dx, dy) = turn.transform(start + dx, baseline + dy);
                self.blend(x as i32 + dx, y as i32 + dy, paint, coverage);
            }
            advance += face.advance(letter);
        }
        Ok(())
    }
}
