use std::borrow::Cow;
use std::fmt::{Debug, Display};

use demur_arff::*;

use crate::Plain;

released! {
    impl Categories: [Clone + Debug + Default + PartialEq + Eq + Plain];
    fn Categories::names(this: &Categories) -> &[String];
    fn Categories::insert(this: &mut Categories, name: &str) -> usize;
    fn Categories::position(this: &Categories, name: &str) -> Option<usize>;
    for [S: AsRef<str>] impl Categories: [FromIterator<S>];
}

released! {
    struct Error { message: String, attribute: Option<String>, line: Option<u64>, .. };
    impl Error: [Clone + Debug + PartialEq + Eq + std::error::Error + Display + Plain];
}

released! {
    struct Attribute { name: String, kind: AttributeKind, .. };
    impl Attribute: [Clone + Debug + PartialEq + Eq + Plain];
    fn Attribute::new(name: impl Into<String>, kind: AttributeKind) -> Attribute;
}

released! {
    enum AttributeKind { Numeric, Nominal(Categories), String, Date, .. };
    impl AttributeKind: [Clone + Debug + PartialEq + Eq + Plain];
}

released! {
    struct Header { relation: String, attributes: Vec<Attribute>, .. };
    impl Header: [Clone + Debug + Default + PartialEq + Eq + Display + Plain];
    fn Header::new(relation: impl Into<String>, attributes: Vec<Attribute>) -> Header;
    fn Header::meka_labels(this: &Header) -> Option<i64>;
    for ['a] fn Header::parse_row(this: &Header, line: &'a str, row: &mut Row<'a>) -> Result<bool, Error>;
    fn Header::write_row(this: &Header, row: &Row<'_>, text: &mut String) -> Result<(), Error>;
}

released! {
    impl HeaderParser: [Debug + Default + Plain];
    fn HeaderParser::new() -> HeaderParser;
    fn HeaderParser::push_line(this: &mut HeaderParser, line: &str) -> Result<Option<Header>, Error>;
}

released! {
    struct Row { values: Vec<(usize, Value<'_>)>, sparse: bool, weight: Option<f64>, .. };
    for ['a] impl Row<'a>: [Clone + Debug + Default + PartialEq + Plain];
}

released! {
    enum Value { Missing, Number(f64), Category(usize), Text(Cow<'_, str>), .. };
    for ['a] impl Value<'a>: [Clone + Debug + PartialEq + Plain];
}

released! {
    const MAX_ATTRIBUTES: usize;
    const MAX_XML_DEPTH: usize;
    fn parse_label_xml(text: &str) -> Result<Vec<String>, Error>;
    fn write_label_xml(names: &[String]) -> Result<String, Error>;
}
