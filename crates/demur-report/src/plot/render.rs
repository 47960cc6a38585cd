//! A figure's files. Plotters draws the SVG, and the PNG and the PDF are made from that, so all three agree.

use std::sync::LazyLock;

use plotters::prelude::{IntoDrawingArea, SVGBackend};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg;

use super::draw::{UNITS, draw};
use super::figure::Figure;
use super::layout::Layout;
use super::palette::Indexed;
use super::pdf;
use super::text::FAMILY;
use crate::Error;

/// A PNG's pixels to one of the SVG's. A figure of four columns then prints across a page at 300 dots to the inch.
const SCALE: f32 = 2.5;
const DOTS_PER_METRE: u32 = 11_811;
/// This makes the PDF the size of the PNG at 300 dots to the inch.
const POINTS_PER_PIXEL: f32 = SCALE * 72.0 / 300.0;

/// Only the embedded font is known, so the files do not depend on those of the machine.
static OPTIONS: LazyLock<usvg::Options<'static>> = LazyLock::new(|| {
    let mut options = usvg::Options::default();
    for font in [dejavu::sans::regular(), dejavu::sans::bold()] {
        options.fontdb_mut().load_font_data(font.to_vec());
    }
    options
});

impl Figure {
    pub(crate) fn svg(&self) -> Result<String, Error> {
        let layout = Layout::new(self);
        let (width, height) = (layout.size.width, layout.size.height);
        let (view_width, view_height) = ((width * UNITS) as u32, (height * UNITS) as u32);
        let mut svg = String::new();
        {
            let root = SVGBackend::with_string(&mut svg, (view_width, view_height)).into_drawing_area();
            draw(&layout, &root).and_then(|()| root.present()).map_err(Error::drawing)?;
        }
        // The root element gets its size in pixels, and the attributes that plotters repeats on every
        // element. Names cannot match these patterns, since their quotes are escaped.
        let body = svg
            .split_once('\n')
            .map_or("", |(_, body)| body)
            .replace(" opacity=\"1\"", "")
            .replace(" stroke=\"none\"", "")
            .replace(&format!(" font-family=\"{FAMILY}\""), "");
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {view_width} {view_height}\" font-family=\"{FAMILY}, Verdana, Arial, sans-serif\" \
             stroke-linecap=\"round\" stroke-linejoin=\"round\">\n{body}"
        ))
    }
}

/// A figure's SVG, with its text set.
pub(crate) struct Picture(usvg::Tree);

impl Picture {
    pub(crate) fn new(svg: &str) -> Result<Self, Error> {
        usvg::Tree::from_str(svg, &OPTIONS).map(Self).map_err(Error::drawing)
    }

    pub(crate) fn png(&self) -> Result<Vec<u8>, Error> {
        let size = self.0.size();
        let (width, height) = ((size.width() * SCALE) as u32, (size.height() * SCALE) as u32);
        let mut pixels = Pixmap::new(width, height).ok_or_else(|| Error::drawing("a figure has no size"))?;
        resvg::render(&self.0, Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
        encode(&Indexed::new(pixels.data()), width, height).map_err(Error::drawing)
    }

    pub(crate) fn pdf(&self) -> Result<Vec<u8>, Error> {
        pdf::write(&self.0, POINTS_PER_PIXEL)
    }
}

fn encode(image: &Indexed, width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(image.palette.concat());
    encoder.set_filter(png::FilterType::NoFilter);
    encoder.set_compression(png::Compression::Default);
    let (xppu, yppu) = (DOTS_PER_METRE, DOTS_PER_METRE);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit: png::Unit::Meter }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.pixels)?;
    writer.finish()?;
    Ok(bytes)
}
