//! A progress bar on stderr, made only when there is progress and a terminal to show it.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::output::visible;

#[derive(Default)]
pub struct Progress(Option<Box<ProgressBar>>);

impl Progress {
    /// Without a `fraction` of the whole, it is a spinner.
    pub fn show(&mut self, fraction: Option<f64>, message: &str) {
        if self.0.is_none() && std::io::stderr().is_terminal() {
            let bar = ProgressBar::new(1000);
            bar.enable_steady_tick(Duration::from_millis(120));
            self.0 = Some(Box::new(bar));
        }
        let Some(bar) = &self.0 else { return };
        let template = if fraction.is_some() {
            "{bar:30} {percent}% {elapsed} {wide_msg}"
        } else {
            "{spinner} {elapsed} {wide_msg}"
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.set_position((fraction.unwrap_or_default().clamp(0.0, 1.0) * 1000.0) as u64);
        bar.set_message(visible(message).replace(['\r', '\n'], " "));
    }

    /// Runs something that prints, with the bar out of its way.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.take().inspect(|bar| bar.finish_and_clear());
    }
}
