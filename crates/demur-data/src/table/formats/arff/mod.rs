//! ARFF as a table.

mod plain;
mod row;

use demur_core::{Argument, Message, message};

use crate::arff::{Header, Kind};
use crate::input::Input;
use crate::table::Format;
use crate::table::schema::{Content, Schema};
use crate::table::source::Opened;
use crate::text::{Block, Blocks, last_line_end, lines};
use crate::{Error, Place};

/// Whether a file that starts with `text` is ARFF.
pub(super) fn recognise(text: &str) -> bool {
    let mut significant =
        lines(text).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('%'));
    let keyword = significant.next().and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    keyword.eq_ignore_ascii_case("@relation") || keyword.eq_ignore_ascii_case("@attribute")
}

pub(super) fn open(input: Input) -> Result<Opened, Error> {
    let mut blocks = Blocks::of(input.whole());
    let header = read_header(&mut blocks)?;
    let contents = header.kinds.iter().map(|kind| match kind {
        Kind::Numeric => Content::Numbers { only_labels: false },
        Kind::Nominal(categories) => Content::Categories(categories.names().to_vec()),
        Kind::String => Content::Identifiers,
    });
    let columns = header.attributes.names().iter().cloned().zip(contents);
    let mut schema = Schema::new(Place::file(&blocks.path), Format::Arff, columns)?;
    schema.labels = declared_labels(&header);
    schema.relation.clone_from(&header.relation);
    if let Some(block) = blocks.next(last_line_end)? {
        schema.sparse =
            lines(&String::from_utf8_lossy(&block.bytes)).any(|line| line.trim_start().starts_with('{'));
        blocks.put_back(block);
    }
    let path = blocks.path.clone();
    Ok(super::lines::open(schema, blocks, move |line, number, row| {
        header.parse_row(line, row).map_err(|error| error.at(Place::line(&path, number)))
    }))
}

fn read_header(blocks: &mut Blocks) -> Result<Header, Error> {
    let mut header = Header::default();
    while let Some(block) = blocks.next(last_line_end)? {
        let (first_line, text) = (block.first_line, block.into_text(&blocks.path)?);
        let mut numbered = lines(&text).zip(first_line..);
        while let Some((line, number)) = numbered.next() {
            if header.push_line(line).map_err(|error| error.at(Place::line(&blocks.path, number)))? {
                let rows = numbered.next().map(|(line, _)| line.as_ptr().addr() - text.as_ptr().addr());
                let bytes = text.as_bytes()[rows.unwrap_or(text.len())..].to_vec();
                blocks.put_back(Block { bytes, first_line: number + 1 });
                return Ok(header);
            }
        }
    }
    Err(Place::file(&blocks.path).error("there is no @data line; the file may be empty or cut off"))
}

/// The labels that KEEL's `@outputs` line names, or MEKA's `-C n` after the first colon of the relation's name: the
/// first n attributes, or the last |n| if it is negative.
fn declared_labels(header: &Header) -> Option<Result<Vec<usize>, Message>> {
    let option =
        |text: &str| text.split_whitespace().skip_while(|&word| word != "-C").nth(1)?.parse::<i64>().ok();
    let attributes = header.kinds.len();
    let fault = match header.relation.split_once(':').and_then(|(_, options)| option(options)) {
        Some(count) if (1..=attributes as u64).contains(&count.unsigned_abs()) => {
            let labels = count.unsigned_abs() as usize;
            let first = if count > 0 { 0 } else { attributes - labels };
            return Some(Ok((first..first + labels).collect()));
        }
        Some(count) => format!("says -C {count}, but there are {attributes} attributes; correct it"),
        None if !header.outputs.is_empty() => return Some(Ok(header.outputs.clone())),
        None => format!(
            "has no colon before -C {0}, so that is no option of MEKA's; write @relation 'name: -C {0}'",
            option(&header.relation)?
        ),
    };
    Some(Err(message!["the relation's name ", fault, ", or give ", Argument::Labels]))
}
