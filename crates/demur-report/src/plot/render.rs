//! A figure's files. Plotters draws the SVG, and the PNG and the PDF are made from that, so all three agree.

use std::sync::LazyLock;

use plotters::prelude::{IntoDrawingArea, SVGBackend};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg;

use super::canvas::Canvas;
use super::draw::{UNITS, draw};
use super::palette::indexed;
use super::text::FAMILY;
use super::width::PIXELS_PER_INCH;
use crate::Error;

const PNG_DOTS_PER_INCH: f32 = 300.0;
const INCHES_PER_METRE: f32 = 39.37;

/// Only the embedded font is known, so the files do not depend on those of the machine.
static OPTIONS: LazyLock<usvg::Options<'static>> = LazyLock::new(|| {
    let mut options = usvg::Options::default();
    for font in [dejavu::sans::regular(), dejavu::sans::bold()] {
        options.fontdb_mut().load_font_data(font.to_vec());
    }
    options
});

impl Canvas {
    pub(crate) fn svg(&self) -> Result<String, Error> {
        let (width, height) = (self.width, self.height);
        let (view_width, view_height) = ((width * UNITS) as u32, (height * UNITS) as u32);
        let mut svg = String::new();
        {
            let root = SVGBackend::with_string(&mut svg, (view_width, view_height)).into_drawing_area();
            draw(self, &root).and_then(|()| root.present()).map_err(Error::drawing)?;
        }
        // The root element gets its size on paper, and the attributes that plotters repeats on every
        // element. Names cannot match these patterns, since their quotes are escaped.
        let body = svg
            .split_once('\n')
            .map_or("", |(_, body)| body)
            .replace(" opacity=\"1\"", "")
            .replace(" stroke=\"none\"", "")
            .replace(&format!(" font-family=\"{FAMILY}\""), "");
        let (width, height) = (width / PIXELS_PER_INCH, height / PIXELS_PER_INCH);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.3}in\" height=\"{height:.3}in\" \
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
        let (size, scale) = (self.0.size(), PNG_DOTS_PER_INCH / OPTIONS.dpi);
        let (width, height) = ((size.width() * scale) as u32, (size.height() * scale) as u32);
        let mut pixels = Pixmap::new(width, height).ok_or_else(|| Error::drawing("a figure has no size"))?;
        resvg::render(&self.0, Transform::from_scale(scale, scale), &mut pixels.as_mut());
        encode(pixels.data(), width, height).map_err(Error::drawing)
    }

    pub(crate) fn pdf(&self) -> Result<Vec<u8>, Error> {
        let page = svg2pdf::PageOptions { dpi: OPTIONS.dpi };
        svg2pdf::to_pdf(&self.0, svg2pdf::ConversionOptions::default(), page).map_err(Error::drawing)
    }
}

fn encode(rgba: &[u8], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let (palette, pixels) = indexed(rgba);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.concat());
    encoder.set_filter(png::FilterType::NoFilter);
    encoder.set_compression(png::Compression::Default);
    let dots = (PNG_DOTS_PER_INCH * INCHES_PER_METRE).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: dots, yppu: dots, unit: png::Unit::Meter }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}
