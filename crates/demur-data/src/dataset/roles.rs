//! Decides what each column of a file is: a feature, a label, an identifier or nothing.

use demur_core::{Argument, Column, Message, message};

use super::declared::{label_file, labels_in};
use super::layout::Layout;
use super::list_syntax::{ListStyle, ListSyntax};
use super::{DataOptions, LabelChoice};
use crate::error::quote;
use crate::table::format::stems;
use crate::table::schema::{Content, Schema};
use crate::{Error, Format, Place};

/// What a column is taken for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ignored,
    Id,
    Fold,
    Label,
    Text,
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
            Self::Text => Argument::Text.into(),
            Self::Feature => "the features".into(),
        }
    }
}

/// The columns of a file, as they are given their roles one by one.
pub(super) struct Roles<'a> {
    schema: &'a Schema,
    options: &'a DataOptions,
    taken: Vec<Option<Role>>,
    layout: Layout,
}

impl<'a> Roles<'a> {
    /// Sets the identifiers, the ignored columns and the fold column aside.
    pub(super) fn new(schema: &'a Schema, options: &'a DataOptions) -> Result<Self, Error> {
        let layout =
            Layout { label_values: options.label_values.clone().unwrap_or_default(), ..Layout::default() };
        let mut roles = Self { schema, options, taken: vec![None; schema.names.len()], layout };
        roles.take_named(&options.ignore, Role::Ignored)?;
        roles.take_named(&options.id, Role::Id)?;
        roles.layout.fold = roles.take_named(options.fold_column.as_slice(), Role::Fold)?.pop();
        Ok(roles)
    }

    /// Sets the text columns aside, so that `first:N` and `last:N` do not count them.
    pub(super) fn with_texts(mut self) -> Result<Self, Error> {
        self.take_named(&self.options.text, Role::Text)?;
        Ok(self)
    }

    /// Takes the labels that the options name, or else those that the file or its neighbour does.
    pub(super) fn choose_labels(&mut self) -> Result<(), Error> {
        let schema = self.schema;
        let beside = || label_file(schema).map(LabelChoice::Xml);
        let free = self.free().filter(|&column| !self.identifies(column)).collect::<Vec<_>>();
        let too_many = |count| {
            schema.error(message![
                Argument::Labels,
                format!(" asks for {count} columns, but there are only {}", free.len())
            ])
        };
        let mut columns = match self.options.labels.clone().or_else(beside) {
            Some(LabelChoice::First(count)) => free.get(..count).ok_or_else(|| too_many(count))?.to_vec(),
            Some(LabelChoice::Last(count)) => {
                free[free.len().checked_sub(count).ok_or_else(|| too_many(count))?..].to_vec()
            }
            Some(LabelChoice::Xml(path)) => {
                let columns = labels_in(&path, schema)?;
                self.layout.label_file = Some(path);
                columns
            }
            Some(LabelChoice::Names(names)) => match self.find_all(&names, Argument::Labels.into())?[..] {
                [column] if self.holds_lists(column) => return self.take_list(column, ListStyle::Implied),
                ref columns => columns.to_vec(),
            },
            Some(LabelChoice::Words(name)) => {
                let column = schema.find(&name, &message![", which ", Argument::Labels, " names"])?;
                return self.take_list(column, ListStyle::Words);
            }
            Some(LabelChoice::List(name)) => {
                match self.find_all(std::slice::from_ref(&name), Argument::Labels.into())?[..] {
                    [column] if schema.position(&name).is_some() || self.holds_lists(column) => {
                        return self.take_list(column, ListStyle::Marked);
                    }
                    // A record with a field for each label has become columns already.
                    ref columns => columns.to_vec(),
                }
            }
            None => match &schema.labels {
                Some(Ok(columns))
                    if let [column] = columns[..]
                        && schema.contents[column] == Content::Lists =>
                {
                    return self.take_list(column, ListStyle::Marked);
                }
                Some(Ok(columns)) => {
                    columns.iter().copied().filter(|&column| self.taken[column].is_none()).collect()
                }
                Some(Err(message)) => return Err(schema.error(message.clone())),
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

    /// The columns that have no role yet, and hold what `test` asks for.
    pub(super) fn left(&self, test: impl Fn(&Content) -> bool) -> Vec<usize> {
        self.free()
            .filter(|&column| !self.identifies(column) && test(&self.schema.contents[column]))
            .collect()
    }

    /// The layout, with the features that remain.
    pub(super) fn with_features(mut self) -> Result<Layout, Error> {
        let schema = self.schema;
        let has_applied = self.layout.list.as_ref().is_some_and(|(name, _)| name == "applied");
        let open = schema.position("to_review").filter(|&column| has_applied && self.taken[column].is_none());
        self.layout.open_list = self.take(open.as_slice(), Role::Label)?.pop();
        let mut is_nominal = vec![false; schema.names.len()];
        for column in self.find_all(&self.options.nominal, Argument::Nominal.into())? {
            is_nominal[column] = true;
        }
        // LIBSVM's labels are never features, even those that were not chosen.
        let own_labels =
            schema.labels.clone().and_then(Result::ok).filter(|_| schema.format == Format::Libsvm);
        for (column, name) in schema.names.iter().enumerate() {
            let feature = match &schema.contents[column] {
                _ if self.taken[column] == Some(Role::Text) => Column::text(name),
                _ if self.taken[column].is_some() => continue,
                _ if own_labels.as_ref().is_some_and(|labels| labels.binary_search(&column).is_ok()) => {
                    continue;
                }
                _ if !is_nominal[column] && names_images(schema, column) => {
                    self.taken[column] = Some(Role::Id);
                    continue;
                }
                Content::Categories(names) => Column::nominal(name, names.clone()),
                _ if is_nominal[column] => Column::nominal(name, Vec::new()),
                _ if self.identifies(column) => continue,
                Content::Numbers { .. } => Column::numeric(name),
                Content::Lists | Content::Vectors => {
                    let message = message![
                        "a column of lists or records is no feature; name it with ",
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
        let schema = self.schema;
        // Merged decisions say who gave each label and why, which a model must not learn from.
        let name = schema.names[column].as_str();
        let is_provenance = matches!(name, "review_reason" | "review_policy" | "reviewed_labels")
            || name.strip_suffix("_decided_by").is_some_and(|label| schema.position(label).is_some());
        schema.is_index(column) || schema.contents[column] == Content::Identifiers || is_provenance
    }

    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.taken.len()).filter(|&column| self.taken[column].is_none())
    }

    fn find_all(&self, names: &[String], named_by: Message) -> Result<Vec<usize>, Error> {
        let purpose = message![", which ", named_by, " names"];
        self.schema.find_all(names, &purpose)
    }

    fn holds_lists(&self, column: usize) -> bool {
        match self.schema.contents[column] {
            Content::Lists | Content::Vectors | Content::Identifiers => true,
            Content::Words { only_labels } => !only_labels && !self.layout.label_values.has_words(),
            _ => false,
        }
    }

    fn take_list(&mut self, column: usize, style: ListStyle) -> Result<(), Error> {
        let (separator, values) = (self.options.list_separator.clone(), self.layout.label_values.clone());
        let name = self.take(&[column], Role::Label)?.remove(0);
        self.layout.list = Some((name, ListSyntax { style, separator, values }));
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

/// Whether a column has the file names of images, which some copies of nus-wide declare as categories.
fn names_images(schema: &Schema, column: usize) -> bool {
    let is_nus_wide = |name: &str| name.to_lowercase().replace(['-', '_'], "").contains("nuswide");
    let is_first_of_nus_wide =
        || column == 0 && (is_nus_wide(&stems(&schema.path).0) || is_nus_wide(&schema.relation));
    let is_image = |name: &String| {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        ["jpg", "jpeg", "png", "gif"].iter().any(|known| known.eq_ignore_ascii_case(extension))
    };
    match &schema.contents[column] {
        // The bag-of-words copies start with a feature that is 0 or 1.
        Content::Categories(names) if names.iter().all(|name| matches!(name.as_str(), "0" | "1")) => false,
        Content::Categories(names) => names.iter().all(is_image) || is_first_of_nus_wide(),
        Content::Words { only_labels: false } => is_first_of_nus_wide(),
        _ => false,
    }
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
