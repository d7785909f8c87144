//! What servers offer, as text and as JSON.

mod describe;
mod init;
mod offers;
mod overview;
mod stats;
pub mod survey;
pub mod tools;

pub use describe::{describe, schema};
pub use init::init;
pub use offers::{prompts, resources};
pub use overview::overview;
pub use stats::stats;
pub use tools::{grep, tools};

use mcall_core::catalog::prose;
use mcall_core::json::{self, Members, Object};

use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};

/// Whether whole definitions are wanted, which are always JSON.
fn wants_definitions(invocation: &Invocation) -> bool {
    invocation.line.flags.has(Flag::Full) || invocation.format == Format::Raw
}

fn wants_json(invocation: &Invocation) -> bool {
    invocation.format != Format::Text || wants_definitions(invocation)
}

/// `{server, name, description}`, and with `is_whole` the other members, as the server wrote them.
fn json_row(server: &str, definition: &str, is_whole: bool) -> Object {
    let members = Members::of(definition);
    let text = |name| members.get(name).filter(|value| value.starts_with('"')).unwrap_or(r#""""#);
    let row = Object::new()
        .value("server", server)
        .raw("name", text("name"))
        .raw("description", text("description"));
    let rest = members
        .0
        .iter()
        .filter(|(name, _)| is_whole && !matches!(&**name, "server" | "name" | "description"));
    rest.fold(row, |row, (name, value)| row.raw(name, &json::one_line(value)))
}

/// The rest of a line that starts with a name.
fn sentence(summary: &str) -> String {
    if summary.is_empty() { "\n".to_owned() } else { format!(" - {summary}\n") }
}

/// A whole description, indented under the line that it belongs to.
fn paragraph(description: &str) -> String {
    let lines = prose::tidy(description);
    lines.lines().fold(String::from("\n"), |text, line| text + "  " + line + "\n")
}
