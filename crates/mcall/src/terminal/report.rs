//! Errors and warnings, on stderr.

use mcall_core::json::{self, Members};
use mcall_core::{Error, Kind};

use super::{Output, Style};

pub fn exit_code(kind: Kind) -> u8 {
    match kind {
        Kind::Usage => 1,
        Kind::Server => 2,
        Kind::Unreachable => 3,
        Kind::Login => 4,
        Kind::Unknown => 5,
        Kind::Question => 6,
        Kind::Output => 7,
        Kind::Interrupted => 130,
    }
}

pub fn error(error: &Error, as_json: bool) {
    say(|out| {
        if as_json {
            out.line(&error.to_json());
            return;
        }
        out.styled(Style::Bad, &format!("error[{}]", error.code)).text(": ").line(&error.message);
        for (name, value) in &error.details {
            // A question's text and its server are in the message already.
            if !(error.kind == Kind::Question && matches!(&**name, "message" | "server" | "mode")) {
                detail(out, name, value);
            }
        }
        if let Some(next_step) = &error.suggestion {
            out.styled(Style::Good, "next").text(": ").line(next_step);
        }
    });
}

fn detail(out: &mut Output, name: &str, value: &str) {
    let plain = |json: &str| json::string(json).map_or_else(|| json.to_owned(), String::from);
    let (label, lines) = match (name, json::items(value)) {
        ("requestedSchema", _) => ("fields", super::prompt::describe_fields(&Members::of(value))),
        (_, Some(items)) if items.is_empty() => return,
        ("stderr", Some(items)) => (name, items.into_iter().map(plain).collect()),
        (_, Some(items)) => (name, vec![items.into_iter().map(plain).collect::<Vec<_>>().join(", ")]),
        (_, None) => (name, vec![plain(value)]),
    };
    let separator = if lines.len() > 1 { "\n    " } else { " " };
    out.text("  ").styled(Style::Faint, &format!("{label}:")).text(separator).line(&lines.join(separator));
}

pub fn warning(message: &str) {
    say(|out| {
        out.styled(Style::Warning, "warning").text(": ").line(message);
    });
}

/// Neither data nor a fault: where a file was saved, what `--verbose` shows.
pub fn note(message: &str) {
    say(|out| {
        out.styled(Style::Faint, message.trim_end()).text("\n");
    });
}

pub fn say(write: impl FnOnce(&mut Output)) {
    let mut out = Output::stderr();
    write(&mut out);
    // There is nowhere left to report that stderr failed.
    let _ = out.flush();
}
