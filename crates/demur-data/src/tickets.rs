//! Made-up support tickets with tags, for trying out what demur does with text.

use std::path::Path;

use demur_core::{Random, Warning};

use crate::{ColumnType, Dialect, Error, TableWriter};

/// Each tag, with what its tickets are about and what they say of it. Neighbours share a subject and a complaint,
/// which leaves some tickets in doubt.
const TOPICS: [(&str, &str, &str); 6] = [
    (
        "billing",
        "invoice|card payment|monthly fee|plan|charge",
        "is too high|was taken twice|is not what we agreed|looks wrong",
    ),
    (
        "refund",
        "refund|credit note|money back|charge|return",
        "was never paid out|is still owed to me|looks wrong|is late",
    ),
    (
        "delivery",
        "parcel|shipment|courier|return|order",
        "never arrived|went to my old address|is late|is stuck",
    ),
    ("bug", "app|checkout page|search|order|profile", "keeps crashing|shows an error|is stuck|does not work"),
    (
        "login",
        "password|sign-in code|reset link|profile|account",
        "is rejected|has locked me out|does not work|has expired",
    ),
    (
        "cancel",
        "contract|subscription|membership|account|plan",
        "should end now|must not renew|has expired|is not what we agreed",
    ),
];
const OPENINGS: &str = "|Hello, |Hi there, |Good morning, |Sorry to bother you, but |For the second time: ";
const LINKS: &str = " and |, and now |; also, ";
const CLOSINGS: &str = ".|!|. Please help.|. Can you look into it?|. Thanks.";
/// The chance that a ticket goes on to a further topic.
const FURTHER: f64 = 0.35;
/// The chance that whoever tags a ticket overlooks a topic.
const OVERLOOKED: f64 = 0.02;

/// Writes a table of synthetic tickets, with the columns `id`, `text` and `tags`. Each seed gives other tickets, with
/// other identifiers.
pub fn write_synthetic_tickets(path: &Path, rows: usize, seed: u64) -> Result<Vec<Warning>, Error> {
    let columns = ["id", "text", "tags"].map(|name| (name, ColumnType::Text));
    let mut writer = TableWriter::create_in(path, columns, Dialect::default())?;
    let mut random = Random::new(seed, &["synthetic", "tickets"]);
    for number in 1..=rows {
        let (mut text, mut tags) = (pick(OPENINGS, &mut random).to_owned(), Vec::new());
        for (at, topic) in random.permutation(TOPICS.len()).into_iter().enumerate() {
            if at > 0 {
                if !random.chance(FURTHER) {
                    break;
                }
                text += pick(LINKS, &mut random);
            }
            let (tag, subjects, complaints) = TOPICS[topic];
            text += &format!("my {} {}", pick(subjects, &mut random), pick(complaints, &mut random));
            tags.extend((!random.chance(OVERLOOKED)).then_some(tag));
        }
        text += pick(CLOSINGS, &mut random);
        let mut row = writer.rows();
        [format!("T{seed}-{number}"), text, tags.join(";")].iter().for_each(|cell| row.text(cell));
        writer.write(row)?;
    }
    writer.finish()
}

fn pick(choices: &'static str, random: &mut Random) -> &'static str {
    let choices = Vec::from_iter(choices.split('|'));
    choices[random.below(choices.len())]
}
