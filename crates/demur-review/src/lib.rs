//! From files of probabilities to decisions, review queues, scores and policies.
