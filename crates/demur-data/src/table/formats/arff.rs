//! ARFF as a table.

use std::path::Path;
use std::sync::Arc;

use crate::arff::{AttributeKind, Header, HeaderParser, Row, Value};
use demur_core::{Argument, Message, message};

use crate::input::Input;
use crate::table::Format;
use crate::table::cells::{Cells, Entries};
use crate::table::schema::{Content, Schema};
use crate::table::source::{BatchSource, Opened, Unparsed, max_lines};
use crate::text::{Block, Blocks, last_line_end, lines};
use crate::{Error, Place};

/// Whether a file that starts with `text` is ARFF.
pub(super) fn recognise(text: &str) -> bool {
    let mut significant =
        lines(text).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('%'));
    let keyword = significant.next().and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    keyword.eq_ignore_ascii_case("@relation") || keyword.eq_ignore_ascii_case("@attribute")
}

struct ArffSource {
    blocks: Blocks,
    header: Arc<Header>,
    max_lines: usize,
}

impl BatchSource for ArffSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(block) = self.blocks.next_lines(self.max_lines)? else { return Ok(None) };
        let (header, path) = (Arc::clone(&self.header), self.blocks.path.clone());
        Ok(Some(Box::new(move || parse(&header, block, &path).map(Cells::Entries))))
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_lines = max_lines(cells);
    }
}

pub(super) fn open(input: Input) -> Result<Opened, Error> {
    let mut blocks = Blocks::of(input.whole());
    let header = read_header(&mut blocks)?;
    let columns = header.attributes.iter().map(|attribute| {
        let content = match &attribute.kind {
            AttributeKind::Numeric => Content::Numbers { only_labels: false },
            AttributeKind::Nominal(categories) => Content::Categories(categories.names().to_vec()),
            _ => Content::Identifiers,
        };
        (attribute.name.clone(), content)
    });
    let mut schema = Schema::new(Place::file(&blocks.path), Format::Arff, columns)?;
    schema.labels = declared_labels(&header, &schema);
    schema.relation.clone_from(&header.relation);
    if let Some(block) = blocks.next(last_line_end)? {
        schema.sparse =
            lines(&String::from_utf8_lossy(&block.bytes)).any(|line| line.trim_start().starts_with('{'));
        blocks.put_back(block);
    }
    let source = ArffSource { blocks, header: header.into(), max_lines: max_lines(schema.names.len()) };
    Ok(Opened { schema, source: Box::new(source) })
}

fn read_header(blocks: &mut Blocks) -> Result<Header, Error> {
    let mut parser = HeaderParser::default();
    while let Some(block) = blocks.next(last_line_end)? {
        let (first_line, text) = (block.first_line, block.into_text(&blocks.path)?);
        let mut numbered = lines(&text).zip(first_line..);
        while let Some((line, number)) = numbered.next() {
            let parsed = parser.push_line(line).map_err(|e| e.at(Place::line(&blocks.path, number)))?;
            if let Some(header) = parsed {
                let rows = numbered.next().map(|(line, _)| line.as_ptr().addr() - text.as_ptr().addr());
                let bytes = text.as_bytes()[rows.unwrap_or(text.len())..].to_vec();
                blocks.put_back(Block { bytes, first_line: number + 1 });
                return Ok(header);
            }
        }
    }
    Err(Place::file(&blocks.path).error("there is no @data line; the file may be empty or cut off"))
}

/// The labels that MEKA's option or KEEL's `@outputs` line names.
fn declared_labels(header: &Header, schema: &Schema) -> Option<Result<Vec<usize>, Message>> {
    if let Some(count) = header.meka_labels() {
        return Some(meka_labels(count, header.attributes.len()));
    }
    if !header.outputs.is_empty() {
        return Some(Ok(header.outputs.iter().filter_map(|name| schema.position(name)).collect()));
    }
    let count =
        header.relation.split_whitespace().skip_while(|&word| word != "-C").nth(1)?.parse::<i64>().ok()?;
    Some(Err(message![
        format!("the relation's name has no colon before -C {count}, so that is no option of MEKA's; "),
        format!("write @relation 'name: -C {count}', or give "),
        Argument::Labels
    ]))
}

fn meka_labels(count: i64, attributes: usize) -> Result<Vec<usize>, Message> {
    match usize::try_from(count.unsigned_abs()) {
        Ok(labels) if (1..=attributes).contains(&labels) => {
            let first = if count > 0 { 0 } else { attributes - labels };
            Ok((first..first + labels).collect())
        }
        _ => Err(message![
            format!(
                "the relation's name says -C {count}, but there are {attributes} attributes; correct it, or give "
            ),
            Argument::Labels
        ]),
    }
}

fn parse(header: &Header, block: Block, path: &Path) -> Result<Entries, Error> {
    let (first_line, text) = (block.first_line, block.into_text(path)?);
    let (mut entries, mut row) = (Entries::for_bytes(text.len()), Row::default());
    for (line, number) in lines(&text).zip(first_line..) {
        if !header.parse_row(line, &mut row).map_err(|error| error.at(Place::line(path, number)))? {
            continue;
        }
        entries.extend(&row.values, |value, texts| match value {
            Value::Number(number) => *number,
            Value::Category(position) => f64::from(*position as u32),
            Value::Text(text) => {
                texts.push(text);
                (texts.len() - 1) as f64
            }
            _ => f64::NAN,
        });
        entries.weighted |= row.weight.is_some_and(|weight| weight != 1.0);
        entries.end_row(number);
    }
    Ok(entries)
}
