//! MULAN's XML file of label names.

use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::categories::Categories;
use crate::error::quote;
use crate::limits::MAX_XML_DEPTH;
use crate::{Error, Place, read_text};

/// The names of all `<label>` elements, nested ones included, each once and in the file's order.
///
/// Namespaces are ignored, and entities that the file declares for itself are never expanded.
pub(crate) fn read_label_xml(path: &Path) -> Result<Vec<String>, Error> {
    let text = read_text(path)?;
    let mut reader = Reader::from_str(&text);
    names(&mut reader).map_err(|message| {
        let before = text.bytes().take(reader.buffer_position() as usize);
        Place::line(path, 1 + before.filter(|&byte| byte == b'\n').count() as u64).error(message)
    })
}

fn names(reader: &mut Reader<&[u8]>) -> Result<Vec<String>, String> {
    let mut names = Categories::default();
    let mut depth = 0_usize;
    loop {
        let event = reader.read_event().map_err(malformed)?;
        if let Event::Start(element) | Event::Empty(element) = &event
            && element.local_name().as_ref().eq_ignore_ascii_case("label")
        {
            names.insert(&name(element)?);
        }
        match event {
            Event::Start(_) if depth == MAX_XML_DEPTH => {
                return Err(format!("elements are nested more than {MAX_XML_DEPTH} deep, the limit"));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth > 0 => {
                return Err("the file ends before its elements are closed; it may be cut off".into());
            }
            Event::Eof if names.names().is_empty() => {
                return Err(r#"no label is named; write <labels><label name="…"/>…</labels>"#.into());
            }
            Event::Eof => return Ok(names.names().to_vec()),
            _ => {}
        }
    }
}

fn name(label: &BytesStart<'_>) -> Result<String, String> {
    for attribute in label.attributes() {
        let attribute = attribute.map_err(malformed)?;
        if attribute.key.local_name().as_ref().eq_ignore_ascii_case("name") {
            return Ok(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?.into_owned());
        }
    }
    Err(r#"a label has no name; write <label name="…"/>"#.into())
}

fn malformed(cause: impl std::fmt::Display) -> String {
    format!("this is not well-formed XML ({cause}); check the tags and quotes, and write & as &amp;")
}

/// A label file with these names. It is an error if one has a character that XML cannot hold.
pub(crate) fn label_xml(names: &[String]) -> Result<String, String> {
    let mut text = String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
    text += "<labels xmlns=\"http://mulan.sourceforge.net/labels\">\n";
    for name in names {
        text += "  <label name=\"";
        for character in name.chars() {
            match character {
                '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => text += &format!("&#{};", u32::from(character)),
                ..' ' | '\u{fffe}' | '\u{ffff}' => {
                    let message = format!("XML cannot hold the control character in {}", quote(name));
                    return Err(message + "; rename the label");
                }
                _ => text.push(character),
            }
        }
        text += "\"/>\n";
    }
    Ok(text + "</labels>\n")
}
