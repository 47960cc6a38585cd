//! Results as a person reads them. The Python package prints the same.

mod calibrate;
mod evaluate;
mod sheet;
mod tune;

pub use self::calibrate::calibrated;
pub use self::evaluate::{checked, evaluated};
pub use self::sheet::sheet;
pub use self::tune::tuned;

/// The figure that `demur tune --plot` draws, as SVG.
pub fn trade_off(tuned: &crate::Tuned) -> Result<Vec<u8>, crate::Error> {
    Ok(crate::policy::tune::trade_off::chart(tuned).svg()?)
}
