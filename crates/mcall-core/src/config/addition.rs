//! The entry that `add` stores for what the user typed. It is checked, and its references stay unexpanded.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::references::{self, Piece};
use super::variables::Syntax;
use super::{checks, mask};
use crate::{Caller, Error, Result};

pub struct Addition {
    pub(super) name: String,
    pub(super) entry: Value,
}

impl Addition {
    pub fn remote(name: &str, url: &str, headers: &[(String, String)]) -> Result<Self> {
        if !has_reference(url) {
            checks::checked_url(url)?;
        }
        let mut checked = Vec::new();
        for (name, value) in headers {
            if name.eq_ignore_ascii_case("authorization") && value.trim().eq_ignore_ascii_case("bearer") {
                let usage = "to store a variable's name, use single quotes: --bearer '${TOKEN}'";
                return Err(refused("the bearer token is empty", usage));
            }
            checks::set_header(&mut checked, name, value)?;
        }
        Self::new(name, json!({"url": url, "headers": Value::from_iter(checked)}))
    }

    /// Without `arguments`, `command` may be a whole command line. Each of `env` is `NAME=VALUE` or `NAME`.
    pub fn local(
        name: &str,
        command: &str,
        arguments: &[String],
        env: &[&str],
        caller: &Caller,
    ) -> Result<Self> {
        let (command, arguments) = match (command, arguments) {
            ("--", [command, arguments @ ..]) => (command.as_str(), arguments),
            given => given,
        };
        let mut words = match arguments {
            [] => checks::split_command(command, command, &caller.directory)?,
            _ => [&[command.to_owned()], arguments].concat(),
        };
        if words.first().is_none_or(|command| matches!(command.trim(), "" | "--")) {
            return Err(refused("the command is empty", "mcall add NAME --stdio COMMAND [ARG]..."));
        }
        let command = words.remove(0);
        if let Some((variable, _)) =
            command.split_once('=').filter(|(name, _)| !name.contains(['/', '\\', '$']))
        {
            let cause = format!("the command starts by setting {variable:?}, which only a shell can do");
            return Err(refused(&cause, "mcall add NAME -e KEY=VALUE --stdio COMMAND"));
        }
        let env = env.iter().map(|setting| variable(setting)).collect::<Result<Map<_, _>>>()?;
        Self::new(name, json!({"command": command, "args": words, "env": env}))
    }

    /// Makes a relative path to the program or its script mean the same from `project`, or from anywhere.
    pub(super) fn anchor(&mut self, project: Option<&Path>, caller: &Caller) {
        let inside = project.and_then(|root| caller.directory.strip_prefix(root).ok());
        let base = inside.map_or_else(|| caller.directory.clone(), |inside| Path::new(".").join(inside));
        let mut anchor = |pointer: &str, is_path: &dyn Fn(&str) -> bool| {
            let Some(Value::String(word)) = self.entry.pointer_mut(pointer) else { return };
            if is_path(word)
                && Path::new(word).is_relative()
                && !word.starts_with('~')
                && !has_reference(word)
            {
                *word = base.join(&word).components().collect::<PathBuf>().to_string_lossy().into_owned();
            }
        };
        anchor("/command", &|command| command.contains(std::path::is_separator));
        // At a project's root the server starts where the script was named.
        if inside != Some(Path::new("")) {
            anchor("/args/0", &|word| checks::is_script(word) && caller.directory.join(word).is_file());
        }
    }

    fn new(name: &str, entry: Value) -> Result<Self> {
        if name.trim().is_empty()
            || name.starts_with('-')
            || name.contains("://")
            || name.contains(char::is_control)
        {
            let cause = format!("{:?} cannot be a server's name", mask::word(name));
            return Err(refused(&cause, "mcall add NAME URL"));
        }
        Ok(Self { name: name.to_owned(), entry: super::describe::present(entry).into() })
    }
}

fn variable(setting: &str) -> Result<(String, Value)> {
    let (name, value) = match setting.split_once('=') {
        Some((name, value)) => (name, value.to_owned()),
        None => (setting, format!("${{{setting}}}")),
    };
    if name.is_empty() || name.contains(char::is_whitespace) || name == setting && !has_reference(&value) {
        return Err(refused(
            "-e takes NAME=VALUE, or a variable's name",
            "mcall add NAME -e KEY --stdio COMMAND",
        ));
    }
    Ok((name.to_owned(), value.into()))
}

fn has_reference(text: &str) -> bool {
    references::pieces(text, Syntax::Braces).any(|piece| matches!(piece, Piece::Reference(_)))
}

fn refused(cause: &str, usage: &str) -> Error {
    checks::invalid(cause).suggest(usage)
}
