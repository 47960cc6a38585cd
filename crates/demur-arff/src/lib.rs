//! ARFF files with MULAN and MEKA label headers, read and written.
