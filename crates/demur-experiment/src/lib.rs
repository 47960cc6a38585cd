//! Resumable, cross-validated experiments on multi-label abstention.
