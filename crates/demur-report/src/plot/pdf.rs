//! A figure as a PDF of one page, with its text kept as text.
//!
//! svg2pdf does this for any SVG, but writes fonts and resources in the order of a hash map, so its bytes differ
//! from run to run. A figure has only paths in plain colours, and text.

use std::collections::{BTreeMap, BTreeSet};

use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use resvg::tiny_skia::{PathSegment, Transform};
use resvg::usvg::fontdb::{Database, ID, Weight};
use resvg::usvg::{Group, Node, Paint, Path, Text, Tree};

use super::pdf_font::{EmbeddedFont, deflate};
use crate::Error;

struct Page<'a> {
    content: Content,
    database: &'a Database,
    /// The regular font and the bold one, where they are used.
    fonts: BTreeMap<bool, EmbeddedFont>,
    /// In percent.
    opacities: BTreeSet<u8>,
}

pub(super) fn write(tree: &Tree, points_per_pixel: f32) -> Result<Vec<u8>, Error> {
    let (width, height) = (tree.size().width() * points_per_pixel, tree.size().height() * points_per_pixel);
    let mut page = Page {
        content: Content::new(),
        database: tree.fontdb(),
        fonts: BTreeMap::new(),
        opacities: BTreeSet::new(),
    };
    // A PDF's y runs upwards.
    page.content.transform([points_per_pixel, 0.0, 0.0, -points_per_pixel, 0.0, height]);
    page.content.set_line_cap(LineCapStyle::RoundCap).set_line_join(LineJoinStyle::RoundJoin);
    page.group(tree.root());

    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, pages, only_page, content] = std::array::from_fn(|_| next.bump());
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([only_page]).count(1);
    pdf.stream(content, &deflate(&page.content.finish())?).filter(Filter::FlateDecode);
    let mut fonts = Vec::new();
    for font in page.fonts.values() {
        fonts.push((font.resource_name(), font.write(&mut pdf, &mut next)?));
    }
    let mut opacities = Vec::new();
    for &percent in &page.opacities {
        let (state, alpha) = (next.bump(), f32::from(percent) / 100.0);
        pdf.ext_graphics(state).non_stroking_alpha(alpha).stroking_alpha(alpha);
        opacities.push((opacity_name(percent), state));
    }

    let mut entry = pdf.page(only_page);
    entry.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
    let mut resources = entry.resources();
    resources.fonts().pairs(fonts);
    resources.ext_g_states().pairs(opacities.iter().map(|(name, state)| (Name(name.as_bytes()), *state)));
    resources.finish();
    entry.finish();
    Ok(pdf.finish())
}

impl Page<'_> {
    fn group(&mut self, group: &Group) {
        self.content.save_state().transform(matrix(group.transform()));
        // A translucent group is a single band or line, so its parts never overlap.
        let percent = (100.0 * group.opacity().get()).round() as u8;
        if percent < 100 {
            self.opacities.insert(percent);
            self.content.set_parameters(Name(opacity_name(percent).as_bytes()));
        }
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group),
                Node::Path(path) => self.path(path),
                Node::Text(text) => self.text(text),
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
    }

    fn path(&mut self, path: &Path) {
        if let Some(fill) = path.fill() {
            let [red, green, blue] = rgb(fill.paint());
            self.content.set_fill_rgb(red, green, blue);
            self.outline(path).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = rgb(stroke.paint());
            self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get());
            self.outline(path).stroke();
        }
    }

    fn outline(&mut self, path: &Path) -> &mut Content {
        for segment in path.data().segments() {
            match segment {
                PathSegment::MoveTo(to) => self.content.move_to(to.x, to.y),
                // Only letters have quadratic curves, and they do not come this way.
                PathSegment::LineTo(to) | PathSegment::QuadTo(_, to) => self.content.line_to(to.x, to.y),
                PathSegment::CubicTo(a, b, to) => self.content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                PathSegment::Close => self.content.close_path(),
            };
        }
        &mut self.content
    }

    fn text(&mut self, text: &Text) {
        for span in text.layouted() {
            let Some(first) = span.positioned_glyphs.first() else { continue };
            let [red, green, blue] = span.fill.as_ref().map_or([0.0; 3], |fill| rgb(fill.paint()));
            let bold = self.is_bold(first.font);
            let font = self.fonts.entry(bold).or_insert_with(|| EmbeddedFont::new(bold));
            self.content.set_fill_rgb(red, green, blue).begin_text().set_font(font.resource_name(), 1.0);
            for glyph in &span.positioned_glyphs {
                let em = font.units_per_em();
                self.content.set_text_matrix(matrix(glyph.outline_transform().pre_scale(em, em)));
                self.content.show(Str(&font.code(glyph.id.0, &glyph.text)));
            }
            self.content.end_text();
        }
    }

    fn is_bold(&self, font: ID) -> bool {
        self.database.face(font).is_some_and(|face| face.weight == Weight::BOLD)
    }
}

fn opacity_name(percent: u8) -> String {
    format!("opacity{percent}")
}

fn matrix(transform: Transform) -> [f32; 6] {
    [transform.sx, transform.ky, transform.kx, transform.sy, transform.tx, transform.ty]
}

fn rgb(paint: &Paint) -> [f32; 3] {
    match paint {
        Paint::Color(colour) => [colour.red, colour.green, colour.blue].map(|value| f32::from(value) / 255.0),
        _ => [0.0; 3],
    }
}
