//! The standard streams. Colour, bars, prompts and visible control characters happen only on a terminal.

mod echo;
pub mod input;
pub mod interrupt;
pub mod lines;
mod output;
pub mod progress;
pub mod prompt;
pub mod report;

pub use output::{Output, Style, visible};
