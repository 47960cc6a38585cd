//! The flags that every command that reads data shares.

use std::path::PathBuf;

use demur::ReadOptions;
use demur_data::{DataFolder, DataOptions, Decimal, Delimiter, LabelChoice, TableOptions};

// What a CSV or TSV file may leave open.
#[derive(clap::Args)]
struct TableFlags {
    /// What separates the cells: comma, semicolon, tab, space or a mark [default: told from the file]
    #[arg(long, value_name = "MARK", help_heading = "CSV and TSV")]
    delimiter: Option<Delimiter>,

    /// The decimal mark, point or comma, where 1,234 could be read either way
    #[arg(long, value_name = "MARK", help_heading = "CSV and TSV")]
    decimal: Option<Decimal>,

    /// The line with the column names, or 0 if there is none [default: the first below any titles]
    #[arg(long, value_name = "N", help_heading = "CSV and TSV")]
    header_line: Option<u64>,
}

impl TableFlags {
    fn options(&self) -> TableOptions {
        let mut options = TableOptions::default();
        (options.delimiter, options.decimal, options.header_line) =
            (self.delimiter, self.decimal, self.header_line);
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

    #[command(flatten)]
    table: TableFlags,
}

impl DataFlags {
    pub(crate) fn options(&self) -> DataOptions {
        let mut options = DataOptions::from(self.table.options());
        options.labels.clone_from(&self.labels);
        (options.id, options.ignore, options.nominal) =
            (self.id.clone(), self.ignore.clone(), self.nominal.clone());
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
