//! The examples of release 0.2.0, which must keep compiling and running. Only the target in `review` is looser, since
//! its 200 rows could not certify that of the release.

mod decide;
mod review;
mod sweep;
mod tune;
