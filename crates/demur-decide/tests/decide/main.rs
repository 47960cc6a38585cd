//! The decision rules, held against enumeration, reference values and the paper's claims.

mod reference;
