//! Figures: their data, their layout, and their files.

mod axis;
mod draw;
mod figure;
mod layout;
mod palette;
mod pdf;
mod pdf_font;
mod render;
mod style;
mod text;

pub(crate) use self::axis::Axis;
pub(crate) use self::figure::{Block, Figure, Mark, Panel};
pub(crate) use self::render::Picture;
pub(crate) use self::style::{Line, Style};
