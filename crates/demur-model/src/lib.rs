//! Learner options, preprocessing and model files for demur.
