//! The naive credal classifier and imprecise classifier chains.
