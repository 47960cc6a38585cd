//! Decides what each column of a file is: a feature, a label, an identifier or nothing.

use std::path::PathBuf;

use demur_core::{Argument, Column, Message, message};

use super::lists::ListStyle;
use super::{DataOptions, LabelChoice};
use crate::error::quote;
use crate::table::format::stems;
use crate::table::schema::{Content, Schema};
use crate::{Error, Format, Place, read_text};

/// What is to be read, by name, so that it can be asked of any file.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// A nominal one has the categories known so far.
    pub(super) features: Vec<Column>,
    pub(super) labels: Vec<String>,
    /// A column of label lists, in place of `labels`.
    pub(super) list: Option<(String, ListStyle)>,
    pub(super) ids: Vec<String>,
    pub(super) fold: Option<String>,
}

/// What a column is taken for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ignored,
    Id,
    Fold,
    Label,
    Feature,
}

impl Role {
    /// What a message calls the option that gives this role.
    fn option(self) -> Message {
        match self {
            Self::Ignored => Argument::Ignore.into(),
            Self::Id => Argument::Id.into(),
            Self::Fold => "fold_column".into(),
            Self::Label => Argument::Labels.into(),
            Self::Feature => "the features".into(),
        }
    }
}

/// The columns of a file, as they are given their roles one by one.
pub(super) struct Roles<'a> {
    schema: &'a Schema,
    taken: Vec<Option<Role>>,
    layout: Layout,
}

impl<'a> Roles<'a> {
    /// Sets the identifiers, the ignored columns and the fold column aside.
    pub(super) fn new(schema: &'a Schema, options: &DataOptions) -> Result<Self, Error> {
        let mut roles = Self { schema, taken: vec![None; schema.names.len()], layout: Layout::default() };
        roles.take_named(&options.ignore, Role::Ignored)?;
        roles.take_named(&options.id, Role::Id)?;
        roles.layout.fold = roles.take_named(options.fold_column.as_slice(), Role::Fold)?.pop();
        Ok(roles)
    }

    /// Takes the labels that `choice` names, or else those that the file or its neighbour does.
    pub(super) fn choose_labels(&mut self, choice: Option<&LabelChoice>) -> Result<(), Error> {
        let schema = self.schema;
        let beside = || label_file(schema).map(LabelChoice::Xml);
        let free = self.free().filter(|&column| !self.identifies(column)).collect::<Vec<_>>();
        let too_many = |count| {
            schema.error(message![
                Argument::Labels,
                format!(" asks for {count} columns, but there are only {}", free.len())
            ])
        };
        let mut columns = match choice.cloned().or_else(beside) {
            Some(LabelChoice::First(count)) => free.get(..count).ok_or_else(|| too_many(count))?.to_vec(),
            Some(LabelChoice::Last(count)) => {
                free[free.len().checked_sub(count).ok_or_else(|| too_many(count))?..].to_vec()
            }
            Some(LabelChoice::Xml(path)) => {
                let names = demur_arff::parse_label_xml(&read_text(&path)?);
                let names = names.map_err(|error| Place::file(&path).arff_error(error))?;
                self.find_all(&names, path.display().into())?
            }
            Some(LabelChoice::Names(names)) => {
                match self.find_all(&names, Argument::Labels.into())?.as_slice() {
                    &[column] if holds_lists(&schema.contents[column]) => {
                        return self.take_list(&names[0], ListStyle::Implied);
                    }
                    columns => columns.to_vec(),
                }
            }
            Some(LabelChoice::List(name)) => return self.take_list(&name, ListStyle::Marked),
            Some(LabelChoice::Words(name)) => return self.take_list(&name, ListStyle::Words),
            None => match schema.labels.clone() {
                Some(range) => range
                    .map_err(|message| schema.error(message))?
                    .filter(|&c| self.taken[c].is_none())
                    .collect(),
                None => return Err(no_labels(schema)),
            },
        };
        // A label file says what the labels are, and the user may still leave some of them out.
        columns.retain(|&column| self.taken[column] != Some(Role::Ignored));
        if columns.is_empty() {
            return Err(no_labels(schema));
        }
        columns.sort_unstable();
        columns.dedup();
        self.layout.labels = self.take(&columns, Role::Label)?;
        Ok(())
    }

    /// The layout, with the features that remain.
    pub(super) fn with_features(mut self, nominal: &[String]) -> Result<Layout, Error> {
        let schema = self.schema;
        let mut is_nominal = vec![false; schema.names.len()];
        for column in self.find_all(nominal, Argument::Nominal.into())? {
            is_nominal[column] = true;
        }
        // LIBSVM's labels are never features, even those that were not chosen.
        let own_labels =
            schema.labels.clone().and_then(Result::ok).filter(|_| schema.format == Format::Libsvm);
        for column in self.free().collect::<Vec<_>>() {
            let name = &schema.names[column];
            let feature = match &schema.contents[column] {
                _ if own_labels.as_ref().is_some_and(|labels| labels.contains(&column)) => continue,
                Content::Categories(names) => Column::nominal(name, names.clone()),
                _ if is_nominal[column] => Column::nominal(name, Vec::new()),
                _ if self.identifies(column) => continue,
                Content::Numbers { .. } => Column::numeric(name),
                Content::Lists => {
                    let message = message![
                        "a column of lists is no feature; name it with ",
                        Argument::Labels,
                        " or ",
                        Argument::Ignore
                    ];
                    return Err(Place::file(&schema.path).column(name).error(message));
                }
                _ => Column::nominal(name, Vec::new()),
            };
            self.taken[column] = Some(Role::Feature);
            self.layout.features.push(feature);
        }
        Ok(self.finish())
    }

    /// The layout, without features.
    pub(super) fn finish(mut self) -> Layout {
        let is_id =
            |&column: &usize| self.taken[column].map_or(self.identifies(column), |role| role == Role::Id);
        let ids = (0..self.taken.len()).filter(is_id).map(|column| self.schema.names[column].clone());
        self.layout.ids = ids.collect();
        self.layout
    }

    fn identifies(&self, column: usize) -> bool {
        self.schema.is_index(column) || self.schema.contents[column] == Content::Identifiers
    }

    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.taken.len()).filter(|&column| self.taken[column].is_none())
    }

    fn find_all(&self, names: &[String], named_by: Message) -> Result<Vec<usize>, Error> {
        let purpose = message![", which ", named_by, " names"];
        names.iter().map(|name| self.schema.find(name, &purpose)).collect()
    }

    fn take_list(&mut self, name: &String, style: ListStyle) -> Result<(), Error> {
        let column = self.take_named(std::slice::from_ref(name), Role::Label)?.pop();
        self.layout.list = column.map(|column| (column, style));
        Ok(())
    }

    fn take_named(&mut self, names: &[String], role: Role) -> Result<Vec<String>, Error> {
        self.take(&self.find_all(names, role.option())?, role)
    }

    fn take(&mut self, columns: &[usize], role: Role) -> Result<Vec<String>, Error> {
        let schema = self.schema;
        let take = |&column: &usize| match self.taken[column].replace(role) {
            Some(other) if other != role => Err(schema.error(message![
                "both ",
                other.option(),
                " and ",
                role.option(),
                format!(" take the column {}; leave it to one of them", quote(&schema.names[column]))
            ])),
            _ => Ok(schema.names[column].clone()),
        };
        columns.iter().map(take).collect()
    }
}

impl DataOptions {
    /// The positions, increasing, of the columns that these options make the labels of an open table, such
    /// as one of probabilities. It is an error if they name a column of lists.
    pub fn label_columns(&self, table: &crate::TableReader) -> Result<Vec<usize>, Error> {
        let mut roles = Roles::new(&table.schema, self)?;
        roles.choose_labels(self.labels.as_ref())?;
        if let Some((name, _)) = &roles.layout.list {
            return Err(table
                .error(format_args!("{} holds text, but one column for each label is needed", quote(name))));
        }
        roles.layout.labels.iter().map(|name| table.find(name)).collect()
    }
}

fn holds_lists(content: &Content) -> bool {
    matches!(content, Content::Lists | Content::Words { only_labels: false } | Content::Identifiers)
}

/// The MULAN file beside the data.
fn label_file(schema: &Schema) -> Option<PathBuf> {
    if schema.format == Format::Libsvm || !schema.path.is_file() {
        return None;
    }
    let (own, shared) = stems(&schema.path);
    let names =
        [own].into_iter().chain(shared).flat_map(|stem| [format!("{stem}.xml"), format!("{stem}.XML")]);
    names.map(|name| schema.path.with_file_name(name)).find(|path| path.is_file())
}

fn no_labels(schema: &Schema) -> Error {
    let meka = if schema.format == Format::Arff {
        "\n  -C N in the relation's name, as in @relation 'name: -C 6'"
    } else {
        ""
    };
    schema.error(message![
        "nothing says which columns are labels. Say it in one of these ways (in a config, with the key labels):\n  ",
        Argument::Labels.set("last:N"),
        ", or first:N\n  ",
        Argument::Labels.set("NAME,NAME,…"),
        "\n  ",
        Argument::Labels.set("list:COLUMN"),
        ", for one column of lists such as sea,sunset\n  ",
        Argument::Labels.set("FILE.xml"),
        format!(", or a MULAN file {}.xml beside the data{meka}", stems(&schema.path).0)
    ])
}
