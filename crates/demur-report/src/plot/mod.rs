//! Figures: their data, their layout, and their files.

mod axis;
mod canvas;
mod draw;
mod grid;
mod palette;
mod panel;
mod rank_diagram;
mod render;
mod style;
mod text;
mod width;

pub(crate) use self::axis::Axis;
pub(crate) use self::canvas::Canvas;
pub(crate) use self::grid::lay_out_grid;
pub(crate) use self::panel::{Mark, Panel};
pub(crate) use self::rank_diagram::RankDiagram;
pub(crate) use self::render::Picture;
pub(crate) use self::style::{Line, Style};
pub use self::width::Width;
