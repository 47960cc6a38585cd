//! The calibrators on synthetic rows, held against their definitions.

mod choosing;
mod fitting;
mod hard_cases;
mod storing;
mod synthetic;
