//! Reads a file's footer. The library builds a schema by recursion and copies each column's path, so the schema's
//! size is checked first.

use std::fs::File;

use parquet::file::metadata::{
    FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy::SkipAll,
};
use parquet::file::reader::ChunkReader;
use polars_parquet_format::thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};

use super::Fault;
use crate::limits::{MAX_PARQUET_DEPTH, expands_too_far};

const TOO_SHORT: &str = "it is shorter than its footer";

pub(super) fn read(file: &File, file_bytes: u64) -> Result<ParquetMetaData, Fault> {
    let end = file_bytes.checked_sub(8).ok_or(TOO_SHORT)?;
    let tail = FooterTail::try_new(file.get_bytes(end, 8)?[..].try_into()?)?;
    if tail.is_encrypted_footer() {
        return Err("it is encrypted".into());
    }
    let length = tail.metadata_length();
    let footer = file.get_bytes(end.checked_sub(length as u64).ok_or(TOO_SHORT)?, length)?;
    check_schema(&footer)?;
    // Given the schema that was checked, the library passes over any other.
    let options = ParquetMetaDataOptions::new()
        .with_schema(ParquetMetaDataReader::decode_schema(&footer)?)
        .with_column_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll)
        .with_size_stats_policy(SkipAll);
    Ok(ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?)
}

/// The schema is the footer's field 2. It lists its nodes depth first, each with its name in field 4 and the number of
/// its children in field 5.
fn check_schema(footer: &[u8]) -> Result<(), Fault> {
    // Thrift counts eight bytes for each item of a list.
    let mut input = TCompactInputProtocol::new(footer, footer.len().saturating_mul(16));
    input.read_struct_begin()?;
    loop {
        let field = input.read_field_begin()?;
        match (field.id, field.field_type) {
            (Some(2), TType::List) => break,
            (Some(2) | None, _) => return Err("it has no schema".into()),
            (_, kind) => input.skip(kind)?,
        }
    }
    // For each group around the next node, the children that are still to come and the bytes of its path.
    let (mut open, mut all_paths) = (Vec::<(i32, u64)>::new(), 0);
    for _ in 0..input.read_list_begin()?.size {
        let (mut children, mut path) = (0, 0);
        if let Some((left, outer_path)) = open.last_mut() {
            *left -= 1;
            path = *outer_path;
        }
        input.read_struct_begin()?;
        loop {
            let field = input.read_field_begin()?;
            match field.id {
                None => break,
                Some(4) => path += input.read_bytes()?.len() as u64,
                Some(5) => children = input.read_i32()?,
                _ => input.skip(field.field_type)?,
            }
        }
        input.read_struct_end()?;
        all_paths += path;
        if open.len() > MAX_PARQUET_DEPTH {
            return Err(format!("its schema is nested more than {MAX_PARQUET_DEPTH} deep, the limit").into());
        } else if expands_too_far(footer.len() as u64, all_paths) {
            return Err("the full names of its columns are impossibly long".into());
        }
        open.push((children, path));
        while open.pop_if(|(left, _)| *left <= 0).is_some() {}
    }
    Ok(())
}
