//! What a command says on stderr while the writer works for it.

use std::cell::OnceCell;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::app::App;
use crate::pipeline::client::News;
use crate::pipeline::state::Progress;

/// A pass over fewer bytes ends before its bar could be read.
const PROGRESS_BYTES: u64 = 16 << 20;

/// Dropping it clears the progress bar.
pub struct NewsPrinter<'a> {
    app: &'a App,
    bar: OnceCell<ProgressBar>,
}

impl<'a> NewsPrinter<'a> {
    pub fn new(app: &'a App) -> Self {
        Self {
            app,
            bar: OnceCell::new(),
        }
    }

    pub fn print(&self, news: News<'_>) {
        match news {
            News::Progress(progress) => self.show(progress),
            News::Waiting(Some(process)) => {
                self.remark(&format!("Waiting for the indexer ({process})."));
            }
            News::Waiting(None) => self.remark("Waiting for the indexer."),
            News::Damage(incident) => self.remark(&format!(
                "{} The damaged files are kept in {}. `deja doctor` tells more.",
                incident.describe(),
                self.app.tilde(incident.0.path())
            )),
        }
    }

    fn show(&self, progress: Progress) {
        if progress.total < PROGRESS_BYTES {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("Indexing {wide_bar} {bytes}/{total_bytes}");
            ProgressBar::new(progress.total)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(progress.done);
    }

    fn remark(&self, text: &str) {
        match self.bar.get() {
            Some(bar) => bar.suspend(|| self.app.remark(text)),
            None => self.app.remark(text),
        }
    }
}
