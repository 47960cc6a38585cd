//! Bayes-optimal multi-label predictions with partial abstention, from any model's probabilities.
