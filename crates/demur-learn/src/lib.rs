//! Fast binary relevance and classifier chains on logistic regression and SVMs.
