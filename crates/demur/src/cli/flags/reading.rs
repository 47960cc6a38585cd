//! The flags that say where a table is, and how to read it.

use std::path::PathBuf;

use demur_data::{
    DataFolder, DataOptions, Decimal, Delimiter, Encoding, LabelChoice, LabelValues, ListSeparator, Long,
};

use crate::{AbsentRows, ReadOptions, Scale};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading tables")]
pub(crate) struct TableFlags {
    /// The label columns: NAME,NAME, first:N, last:N or a MULAN XML file. Or one column of tags: list:COLUMN for
    /// cells such as sea,sunset, and words:COLUMN for sea sunset
    #[arg(long, value_name = "WHICH")]
    labels: Option<LabelChoice>,

    /// The columns that identify the rows
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    id: Vec<String>,

    /// Columns to skip
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Features that are categories, although they look like numbers
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide = true)]
    nominal: Vec<String>,

    /// Features that are free text
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide = true)]
    text: Vec<String>,

    /// What unusual values of true labels mean, as in -1=missing,blank=0
    #[arg(long, value_name = "MEANINGS", allow_hyphen_values = true)]
    label_values: Option<LabelValues>,

    /// The separator in a column of tags [default: any of , ; and |]
    #[arg(long, value_name = "MARK", allow_hyphen_values = true)]
    list_separator: Option<ListSeparator>,

    /// The separator of cells: comma, semicolon, tab, space or a character [default: detected]
    #[arg(long, value_name = "MARK")]
    delimiter: Option<Delimiter>,

    /// The decimal mark, point or comma, where 1,234 could be read either way
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,

    /// The line with the column names, or 0 if there is none [default: the first below any titles]
    #[arg(long, value_name = "N")]
    header_line: Option<u64>,

    /// The text encoding, such as windows-1252 or shift_jis [default: from the byte-order mark, else UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Read a long table, which has a line for each row and label, from these columns. Without SCORE, each line names
    /// a label that applies
    #[arg(long, value_name = "KEY…,LABEL,SCORE")]
    long: Option<Long>,
}

/// For the commands that train on features or describe them. The others accept these flags, but have no use for them.
pub(crate) fn show_feature_flags(flag: clap::Arg) -> clap::Arg {
    flag.hide(false)
}

impl TableFlags {
    pub(crate) fn options(self, data_dir: Option<PathBuf>) -> ReadOptions {
        let data = DataOptions {
            labels: self.labels,
            id: self.id,
            ignore: self.ignore,
            nominal: self.nominal,
            text: self.text,
            label_values: self.label_values,
            list_separator: self.list_separator,
            delimiter: self.delimiter,
            decimal: self.decimal,
            header_line: self.header_line,
            encoding: self.encoding,
            sheet: self.sheet,
            long: self.long,
            ..DataOptions::default()
        };
        ReadOptions { data, data_dir, ..ReadOptions::default() }
    }
}

#[derive(clap::Args)]
pub(crate) struct FolderFlag {
    /// Where data sets are looked up by name [default: DEMUR_DATA_DIR, else ./data, else the cache folder]
    #[arg(long, value_name = "DIR")]
    pub(crate) data_dir: Option<PathBuf>,
}

impl FolderFlag {
    pub(crate) fn folder(self) -> DataFolder {
        DataFolder::new(self.data_dir)
    }
}

#[derive(clap::Args)]
pub(crate) struct ProbabilityFlags {
    /// A table with a column of probabilities for each label, or with lists of scores; - for standard input
    #[arg(value_name = "PROBS")]
    pub(crate) probabilities: PathBuf,

    /// The numbers are log-odds, not probabilities
    #[arg(long)]
    logits: bool,
}

impl ProbabilityFlags {
    pub(crate) fn scaled(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions { scale: if self.logits { Scale::Logits } else { Scale::Probabilities }, ..options }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Truth")]
pub(crate) struct TruthFlags {
    /// The true labels: a file, or a data set's name. Labels match by name, and rows by any shared identifier
    #[arg(long, value_name = "DATA")]
    truth: PathBuf,

    /// Why some scored rows are not in the truth: they have no labels, or only a random sample was labelled
    #[arg(long, value_name = "no-labels|not-sampled")]
    rows_without_truth: Option<AbsentRows>,

    /// Why some rows of the truth have no scores: the model listed no labels, or only a random sample was scored
    #[arg(long, value_name = "no-labels|not-sampled")]
    rows_without_scores: Option<AbsentRows>,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    table: TableFlags,
}

impl TruthFlags {
    /// The truth's file or name, and how to read both tables.
    pub(crate) fn into_parts(self) -> (PathBuf, ReadOptions) {
        let Self { truth, rows_without_truth, rows_without_scores, folder, table } = self;
        (truth, ReadOptions { rows_without_truth, rows_without_scores, ..table.options(folder.data_dir) })
    }
}
