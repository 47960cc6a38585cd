use std::path::Path;

use demur_data::DownloadObserver;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::console;

/// Shows downloads on standard error: a line for each step, and on a terminal a bar as well.
#[derive(Default)]
pub(crate) struct DownloadProgress {
    bar: Option<ProgressBar>,
}

impl DownloadProgress {
    fn clear(&mut self) {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
    }
}

impl DownloadObserver for DownloadProgress {
    fn started(&mut self, file: &str, address: &str, bytes: u64) {
        console::note(format_args!("Downloading {file} ({}) from {address}", HumanBytes(bytes)));
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
        self.bar = style.ok().map(|style| ProgressBar::new(bytes).with_style(style));
    }

    fn advanced(&mut self, bytes: u64) {
        self.bar.iter().for_each(|bar| bar.inc(bytes));
    }

    fn failed(&mut self, reason: &str) {
        self.clear();
        console::warn(format_args!("the download failed: {reason}"));
    }

    fn finished(&mut self, _path: &Path) {
        self.clear();
    }
}
