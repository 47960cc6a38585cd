//! Figures, statistics and an HTML report from demur's result tables.
