//! The flags that every command that reads data shares.

use std::path::PathBuf;

use crate::ReadOptions;
use demur_data::{
    DataFolder, DataOptions, Decimal, Delimiter, Encoding, LabelChoice, LabelValues, ListSeparator, Long,
};

// What a file may leave open.
#[derive(clap::Args)]
struct TableFlags {
    /// What separates the cells: comma, semicolon, tab, space or a mark [default: told from the file]
    #[arg(long, value_name = "MARK", help_heading = "Files")]
    delimiter: Option<Delimiter>,

    /// The decimal mark, point or comma, where 1,234 could be read either way
    #[arg(long, value_name = "MARK", help_heading = "Files")]
    decimal: Option<Decimal>,

    /// The line with the column names, or 0 if there is none [default: the first below any titles]
    #[arg(long, value_name = "N", help_heading = "Files")]
    header_line: Option<u64>,

    /// The text's encoding, such as windows-1252 or shift_jis [default: its byte-order mark's, else UTF-8]
    #[arg(long, value_name = "NAME", help_heading = "Files")]
    encoding: Option<Encoding>,

    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Files")]
    sheet: Option<String>,

    /// The columns of a table that has a line for each row and label; with KEY,LABEL alone, each line is a relevant label
    #[arg(long, value_name = "KEY…,LABEL,SCORE", help_heading = "Files")]
    long: Option<Long>,
}

// What the columns of a file are. It includes the table flags.
#[derive(clap::Args)]
pub(crate) struct DataFlags {
    /// Which columns are labels: first:N, last:N, names separated by commas, a MULAN XML file,
    /// list:COLUMN for cells such as sea,sunset, or words:COLUMN for sea sunset
    #[arg(long, value_name = "WHICH", help_heading = "Columns")]
    labels: Option<LabelChoice>,

    /// Columns that identify the rows
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Columns")]
    id: Vec<String>,

    /// Columns to pass over
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Columns")]
    ignore: Vec<String>,

    /// Features that are categories, although they look like numbers
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Columns")]
    nominal: Vec<String>,

    /// Features that are free text, to be learnt from by their words; may be repeated
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Columns")]
    text: Vec<String>,

    /// What the values of true labels mean, as in -1=missing,blank=0
    #[arg(long, value_name = "MEANINGS", allow_hyphen_values = true, help_heading = "Columns")]
    label_values: Option<LabelValues>,

    /// What separates the labels in a column of lists [default: each of , ; and |]
    #[arg(long, value_name = "MARK", allow_hyphen_values = true, help_heading = "Columns")]
    list_separator: Option<ListSeparator>,

    #[command(flatten)]
    table: TableFlags,
}

impl DataFlags {
    pub(crate) fn options(&self) -> DataOptions {
        DataOptions {
            labels: self.labels.clone(),
            id: self.id.clone(),
            ignore: self.ignore.clone(),
            nominal: self.nominal.clone(),
            text: self.text.clone(),
            label_values: self.label_values.clone(),
            list_separator: self.list_separator.clone(),
            delimiter: self.table.delimiter,
            decimal: self.table.decimal,
            header_line: self.table.header_line,
            encoding: self.table.encoding,
            sheet: self.table.sheet.clone(),
            long: self.table.long.clone(),
            ..DataOptions::default()
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct FolderFlag {
    /// Where data sets are looked up by name [default: DEMUR_DATA_DIR, else ./data, else the cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl FolderFlag {
    pub(crate) fn folder(&self) -> DataFolder {
        DataFolder::new(self.data_dir.clone())
    }

    /// How to read from this folder, by these flags.
    pub(crate) fn read_options(&self, flags: &DataFlags) -> ReadOptions {
        ReadOptions { data: flags.options(), data_dir: self.data_dir.clone(), ..ReadOptions::default() }
    }
}
