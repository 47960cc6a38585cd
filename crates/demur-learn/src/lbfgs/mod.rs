//! Many linear models on one matrix [1 | X | Y], fitted together. With yᵢ = ±1 and a smooth [`Loss`], each minimises
//!
//! ```text
//! ‖w‖² / 2C + Σᵢ loss(yᵢ (w·xᵢ + b))
//! ```
//!
//! by preconditioned L-BFGS (Nocedal and Wright, *Numerical Optimization*, section 7.2). A batch of them steps
//! together, each in a lane of the vectors, so that they share every product with the matrix. Products are in single
//! precision; sums over blocks of rows, and weights, are in double.

mod batch;
mod descent;
mod design;
mod loss;
mod preconditioner;
mod products;
mod shape;
mod triangle;

pub(crate) use batch::minimise;
pub(crate) use descent::{Descent, Start};
pub(crate) use design::{Design, Moments, tolerance};
pub(crate) use loss::Loss;
pub(crate) use preconditioner::Curvature;
pub(crate) use shape::Shape;
