//! Shell completion. The scripts only pass words on; the candidates come from the tables and the caches.

mod bash;
mod candidates;
mod memory;

use std::ffi::OsString;
use std::io;

use mcall_core::{Error, Result};
pub use memory::remember;

use crate::invocation::Invocation;
use crate::terminal::Output;

/// The hidden first argument with which a completion script asks for candidates.
pub const COMPLETE_VERB: &str = "__complete";

pub fn completions(invocation: &mut Invocation) -> Result<()> {
    let script = match invocation.line.words[0].as_str() {
        "bash" => include_str!("mcall.bash"),
        "zsh" => include_str!("mcall.zsh"),
        "fish" => include_str!("mcall.fish"),
        other => {
            return Err(Error::usage("usage", format!("there is no completion for the shell {other:?}"))
                .suggest("mcall completions bash | zsh | fish"));
        }
    };
    invocation.out.text(script);
    Ok(())
}

/// `words WORD... PARTIAL` prints `CANDIDATE<tab>ABOUT` lines, for shells that split and quote by themselves.
/// `bash LINE PIECE` prints what may replace the line's last piece.
pub fn complete(typed: &[OsString]) -> io::Result<()> {
    let typed: Vec<_> = typed.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut out = Output::stdout();
    match &typed[..] {
        [form, line, piece] if form == "bash" => {
            bash::replies(line, piece).iter().for_each(|reply| _ = out.line(reply))
        }
        [form, before @ .., partial] if form == "words" => {
            for candidate in candidates::find(before, partial) {
                out.text(&candidate.word).text("\t").line(&candidate.about);
            }
        }
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    }
    out.flush()
}
