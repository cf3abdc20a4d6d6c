//! A progress bar on standard error, drawn only where that is a terminal.

use std::ops::ControlFlow;
use std::sync::Arc;

use ids_core::{Progress, Run, Seed};
use indicatif::{ProgressBar, ProgressStyle};

struct Bar(ProgressBar);

/// A run whose stages show as a bar, after `prefix`.
pub fn watched_run(seed: Seed, prefix: &str) -> Run {
    let style = ProgressStyle::with_template("{prefix}{msg} {wide_bar} {percent:>3}%, {eta} left");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or(ProgressStyle::default_bar()));
    Run::new(seed).watched_by(Arc::new(Bar(bar.with_prefix(prefix.to_owned()))))
}

impl Progress for Bar {
    fn begin(&self, stage: &str, steps: u64) {
        self.0.set_length(steps);
        self.0.set_message(stage.to_owned());
        self.0.reset();
    }

    fn advance(&self, steps: u64) -> ControlFlow<()> {
        self.0.inc(steps);
        ControlFlow::Continue(())
    }

    fn end(&self) {
        self.0.finish_and_clear();
    }
}
