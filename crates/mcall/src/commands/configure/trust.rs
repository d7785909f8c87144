//! `trust`: shows what a project's entries would do, and approves exactly what it showed.

use std::fmt::Write;

use mcall_core::config::{self, Config, Entry, Purpose};
use mcall_core::{Error, Result, json, text};
use serde_json::{Value, json};

use super::{conclude, warn_of_files, with_verb};
use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};
use crate::terminal::{prompt, report};

pub fn trust(invocation: &mut Invocation) -> Result<()> {
    let config = invocation.config()?;
    warn_of_files(&config);
    let pending = pending(&config, &invocation.line.words)?;
    if pending.is_empty() {
        return conclude(invocation, "nothing here needs approval", &json!([]));
    }
    let shown: String = pending.iter().map(|entry| show(entry, &config)).collect();
    let asks = !invocation.line.flags.has(Flag::Yes);
    if asks && prompt::is_possible() {
        // Beside the question, wherever stdout goes.
        report::say(|out| {
            out.text(&shown);
        });
    } else if invocation.format == Format::Text {
        invocation.out.text(&shown);
    }
    let described = Value::from_iter(pending.iter().map(|entry| described(entry)));
    if asks {
        consent(invocation, &described)?;
    }
    config::approve(&pending, invocation.caller())?;
    let names: Vec<_> = pending.iter().map(|entry| plain(&entry.name)).collect();
    conclude(invocation, &format!("approved {}", names.join(", ")), &described)
}

/// The entries that await approval: all, or those of some names. A broken one has nothing to show or to approve.
fn pending<'a>(config: &'a Config, names: &[String]) -> Result<Vec<&'a Entry>> {
    for name in names {
        config.entry(name).map_err(|error| with_verb(error, "trust"))?.fault().map_or(Ok(()), Err)?;
    }
    let is_wanted = |entry: &&Entry| !entry.trusted && (names.is_empty() || names.contains(&entry.name));
    let (sound, broken): (Vec<_>, Vec<_>) =
        config.entries.iter().filter(is_wanted).partition(|entry| entry.transport().is_some());
    broken.into_iter().filter_map(Entry::fault).for_each(|fault| report::warning(&fault.message));
    Ok(sound)
}

fn consent(invocation: &Invocation, described: &Value) -> Result<()> {
    if !prompt::is_possible() {
        let config = invocation.line.flags.value(Flag::Config).into_iter().flat_map(|file| ["-c", file]);
        let names = invocation.line.words.iter().map(String::as_str);
        let error =
            Error::usage("approval_needed", "there is no terminal to ask on, so nothing was approved")
                .suggest(text::command(config.chain(["trust", "--yes"]).chain(names)));
        return Err(if invocation.format == Format::Json {
            error.detail("servers", described.clone())
        } else {
            error
        });
    }
    match prompt::confirm("These can run programs as you, and send what they read. Approve?")? {
        true => Ok(()),
        false => Err(Error::usage("not_approved", "nothing was approved").suggest("mcall trust NAME")),
    }
}

fn described(entry: &Entry) -> Value {
    json!({"name": entry.name, "source": entry.source.to_string_lossy(), "entry": entry.describe(Purpose::Approval)})
}

/// Values are JSON, so none can pass for another line or move the cursor.
fn show(entry: &Entry, config: &Config) -> String {
    let mut shown = format!("{} ({})\n", plain(&entry.name), plain(&entry.place()));
    for (key, value) in entry.describe(Purpose::Approval) {
        let _ = writeln!(shown, "  {key}: {value}");
    }
    if entry.is_confined() {
        shown += "  Its editor runs it in a sandbox. mcall will run it without one.\n";
    }
    if let Some(displaced) = config.displaced_by(entry) {
        let _ = writeln!(shown, "  It will take this name from the entry at {}.", plain(&displaced.place()));
    }
    shown
}

fn plain(text: &str) -> String {
    if text.contains(char::is_control) { json::quote(text) } else { text.to_owned() }
}
