//! The decision rules, held against enumeration, reference values and the paper's claims.

mod bootstrap;
mod brute_force;
mod claims;
mod coupled;
mod dependence;
mod frontiers;
mod groups;
mod learned;
mod metrics;
mod oracle;
mod reference;
mod rules;
mod scoring;
mod settings;
mod simulation;
mod sparse;
mod tuning;
mod wide;
