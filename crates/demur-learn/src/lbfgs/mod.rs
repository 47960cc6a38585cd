//! Many linear models on one matrix [1 | X | Y], fitted together. With yᵢ = ±1 and a smooth [`Loss`], each minimises
//!
//! ```text
//! ‖w‖² / 2C + Σᵢ loss(yᵢ (w·xᵢ + b))
//! ```
//!
//! by preconditioned L-BFGS (Nocedal and Wright, *Numerical Optimization*, section 7.2). A batch of them steps
//! together, so that its scores and gradients are matrix products. Products are in single precision; sums over
//! blocks of rows, and weights, are in double.

mod batch;
mod descent;
mod design;
mod lanes;
mod loss;
mod preconditioner;
mod shape;
mod sparse;
mod tall;
mod tolerance;
mod triangle;

pub(crate) use batch::minimise;
pub(crate) use descent::Descent;
pub(crate) use design::{Design, Moments};
pub(crate) use loss::Loss;
pub(crate) use preconditioner::Curvature;
pub(crate) use shape::Shape;
pub(crate) use sparse::{Lines, sum_run};
pub(crate) use tolerance::tolerance;
