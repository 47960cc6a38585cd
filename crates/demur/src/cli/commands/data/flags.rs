//! The flags that every command that reads data shares.

use std::path::PathBuf;

use crate::ReadOptions;
use demur_data::{
    DataFolder, DataOptions, Decimal, Delimiter, Encoding, LabelChoice, LabelValues, ListSeparator, Long,
    TableOptions,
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

    /// The text's encoding, such as windows-1251 or shift_jis [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME", help_heading = "Files")]
    encoding: Option<Encoding>,

    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Files")]
    sheet: Option<String>,

    /// The columns of a table that has a line for each row and label; without SCORE, each line is a relevant label
    #[arg(long, value_name = "ID,LABEL,SCORE", help_heading = "Files")]
    long: Option<Long>,
}

impl TableFlags {
    fn options(&self) -> TableOptions {
        let mut options = TableOptions::default();
        options.delimiter = self.delimiter;
        options.decimal = self.decimal;
        options.header_line = self.header_line;
        options.encoding = self.encoding;
        options.sheet.clone_from(&self.sheet);
        options.long.clone_from(&self.long);
        options
    }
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
        let mut options = DataOptions::from(self.table.options());
        options.labels.clone_from(&self.labels);
        options.id.clone_from(&self.id);
        options.ignore.clone_from(&self.ignore);
        options.nominal.clone_from(&self.nominal);
        options.label_values.clone_from(&self.label_values);
        options.list_separator.clone_from(&self.list_separator);
        options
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
        let mut options = ReadOptions::default();
        options.data = flags.options();
        options.data_dir.clone_from(&self.data_dir);
        options
    }
}
