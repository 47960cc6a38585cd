//! Embeds in a PDF the letters of the font that a figure uses.

use std::collections::BTreeMap;
use std::io::Write;

use ab_glyph::{Font, GlyphId};
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;

use super::text;
use crate::Error;

const SYSTEM: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub(super) struct EmbeddedFont {
    bold: bool,
    glyphs: GlyphRemapper,
    /// What each code stands for, so that the text can be searched and copied.
    meanings: BTreeMap<u16, String>,
}

impl EmbeddedFont {
    pub(super) fn new(bold: bool) -> Self {
        Self { bold, glyphs: GlyphRemapper::new(), meanings: BTreeMap::new() }
    }

    pub(super) fn resource_name(&self) -> Name<'static> {
        Name(if self.bold { b"bold" } else { b"regular" })
    }

    pub(super) fn units_per_em(&self) -> f32 {
        text::font(self.bold).units_per_em().unwrap_or(2048.0)
    }

    /// The bytes that show this glyph.
    pub(super) fn code(&mut self, glyph: u16, meaning: &str) -> [u8; 2] {
        let code = self.glyphs.remap(glyph);
        // Glyph 0 stands for every letter that the font lacks.
        if glyph != 0 && !meaning.is_empty() {
            self.meanings.insert(code, meaning.to_owned());
        }
        code.to_be_bytes()
    }

    /// Writes the font's objects, numbered from `next`, and gives the one that a page refers to.
    pub(super) fn write(&self, pdf: &mut Pdf, next: &mut Ref) -> Result<Ref, Error> {
        let [whole, glyphs, descriptor, to_unicode, file] = std::array::from_fn(|_| next.bump());
        let (font, scale) = (text::font(self.bold), 1000.0 / self.units_per_em());
        let name = self.name();
        let name = Name(name.as_bytes());
        pdf.type0_font(whole)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(to_unicode);

        let mut entry = pdf.cid_font(glyphs);
        entry.subtype(CidFontType::Type2).base_font(name).system_info(SYSTEM).font_descriptor(descriptor);
        entry.cid_to_gid_map_predefined(Name(b"Identity"));
        let widths = self.glyphs.remapped_gids().map(|glyph| scale * font.h_advance_unscaled(GlyphId(glyph)));
        entry.widths().consecutive(0, widths);
        entry.finish();

        // The format demands these measures, though viewers take them from an embedded font itself.
        let (ascent, descent) = (scale * font.ascent_unscaled(), scale * font.descent_unscaled());
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(-1100.0, -500.0, 2000.0, 1300.0))
            .italic_angle(0.0)
            .ascent(ascent)
            .descent(descent)
            .cap_height(729.0)
            .stem_v(if self.bold { 170.0 } else { 95.0 })
            .font_file2(file);

        let mut meanings = UnicodeCmap::new(Name(b"Custom"), SYSTEM);
        for (&code, meaning) in &self.meanings {
            meanings.pair_with_multiple(code, meaning.chars());
        }
        pdf.cmap(to_unicode, &meanings.finish());
        let subset = subsetter::subset(font.font_data(), 0, &self.glyphs).map_err(Error::drawing)?;
        pdf.stream(file, &deflate(&subset)?)
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), subset.len() as i32);
        Ok(whole)
    }

    /// Starts with six capitals that differ between subsets, or a document with two figures would mix them up.
    fn name(&self) -> String {
        let glyphs: Vec<String> = self.glyphs.remapped_gids().map(|glyph| glyph.to_string()).collect();
        let hash = demur_core::derive_seed(0, &[&glyphs.join(" ")]).to_le_bytes();
        let tag: String = hash[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        format!("{tag}+DejaVuSans{}", if self.bold { "-Bold" } else { "" })
    }
}

pub(super) fn deflate(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).map_err(Error::drawing)
}
