//! Multi-label data sets and tables in ARFF, CSV, Parquet and LIBSVM form.
