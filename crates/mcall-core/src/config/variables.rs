//! Expands the references in an entry's texts. What a reference gives is never expanded again.

use serde::{Deserialize, Serialize};

use super::checks::invalid;
use super::references::{self, Piece, Reference};
use super::resolve::Origin;
use super::{document, fields};
use crate::json::Members;
use crate::{Error, Result, text};

/// How a host writes a variable. `${VAR}`, `${env:VAR}` and the editors' names are read in every file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Syntax {
    /// `${VAR}`.
    Braces,
    /// `${env:VAR}` or nothing, so `${VAR}` may be meant for the server's own program.
    Prefixed,
    /// `$VAR` too.
    Bare,
    /// `$env:VAR` too.
    PowerShell,
    /// `{env:VAR}` and `{file:PATH}`; otherwise like `Prefixed`.
    NoDollar,
}

/// A value that VS Code asks its user for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub id: String,
    description: Option<String>,
    pub default: Option<String>,
    password: bool,
}

impl Input {
    pub fn read(json: &str) -> Option<Self> {
        let members = Members::of(json);
        Some(Self {
            id: members.string("id")?.into(),
            description: members.string("description").map(String::from),
            default: members.get("default").and_then(fields::scalar),
            password: members.is_true("password"),
        })
    }
}

pub struct Expander<'a> {
    origin: &'a Origin<'a>,
    syntax: Syntax,
    inputs: &'a [Input],
    /// What the entry's `envFile` and `env` have set so far.
    pub own: Vec<(String, Option<String>)>,
    pub warnings: Vec<String>,
}

impl<'a> Expander<'a> {
    pub fn new(origin: &'a Origin<'a>, syntax: Syntax, inputs: &'a [Input]) -> Self {
        Self { origin, syntax, inputs, own: Vec::new(), warnings: Vec::new() }
    }

    pub fn expand(&mut self, text: &str) -> Result<String> {
        self.expand_at(text, false)
    }

    /// A bridge expands the entry's own variables in its arguments itself, which keeps them out of `ps`.
    pub fn expand_argument(&mut self, text: &str) -> Result<String> {
        self.expand_at(text, !self.has_braces())
    }

    /// A value of `env`, where a placeholder yields to the variable of that name.
    pub fn expand_setting(&mut self, name: &str, value: &str) -> Result<String> {
        if !is_placeholder(value) {
            return self.expand(value);
        }
        if let Some(real) = self.variable(name).filter(|real| !real.is_empty()) {
            return Ok(real);
        }
        let message = format!("{name} is still the placeholder {value:?}");
        self.refuse(Error::usage("placeholder_value", message), name).map(|()| value.to_owned())
    }

    /// A header's placeholder yields to a variable too: `X-Api-Key` to `X_API_KEY`.
    pub fn expand_header(&mut self, name: &str, value: &str) -> Result<String> {
        let token = value.strip_prefix("Bearer ").unwrap_or(value);
        if !is_placeholder(token) {
            return self.expand(value);
        }
        let Some(real) = self.variable(&variable_name(name)) else {
            self.warnings.push(format!("the header {name} is still the placeholder {token:?}"));
            return Ok(value.to_owned());
        };
        Ok(if real.contains(' ') { real } else { value.replace(token, &real) })
    }

    fn has_braces(&self) -> bool {
        !matches!(self.syntax, Syntax::Prefixed | Syntax::NoDollar)
    }

    fn expand_at(&mut self, text: &str, leave_own: bool) -> Result<String> {
        let mut expanded = String::with_capacity(text.len());
        for piece in references::pieces(text, self.syntax) {
            match piece {
                Piece::Text(text) => expanded.push_str(text),
                Piece::Reference(reference) => expanded.push_str(&self.value(&reference, leave_own)?),
            }
        }
        Ok(expanded)
    }

    fn value(&mut self, reference: &Reference, leave_own: bool) -> Result<String> {
        let Reference { written, kind, name, default } = *reference;
        match kind {
            "input" => return self.input(name),
            "file" => {
                return Ok(document::read(&self.origin.path(name, self.origin.folder))?.trim().to_owned());
            }
            "config" | "command" => {
                return Err(invalid(&format!("only an editor can expand ${{{kind}:{name}}}")));
            }
            "" if leave_own && self.own.iter().any(|(own, _)| own == name) => return Ok(written.to_owned()),
            _ => {}
        }
        let editors = kind.is_empty().then(|| self.editor_variable(name)).flatten();
        match (editors.or_else(|| self.variable(name)), default) {
            (Some(value), None) => Ok(value),
            (Some(value), Some(_)) if !value.is_empty() => Ok(value),
            (_, Some(default)) => self.expand(default),
            (None, None) => {
                // Such as a shell script's `${file}` or the `$word` in a password, which their hosts leave alone.
                let may_be_text = kind.is_empty() && !(self.has_braces() && written.starts_with("${"));
                if may_be_text && name.contains(char::is_lowercase) {
                    return Ok(written.to_owned());
                }
                let error = Error::usage("unset_variable", format!("the variable {name} is not set"));
                self.refuse(error, name).map(|()| String::new())
            }
        }
    }

    /// Fails for want of a variable, or only warns under `MCP_STRICT_ENV=false`.
    fn refuse(&mut self, error: Error, variable: &str) -> Result<()> {
        if self.origin.places.caller.environment.switch("MCP_STRICT_ENV") != Some(false) {
            return Err(error
                .detail("variable", variable)
                .suggest(format!("export {}=...", text::shell_word(variable))));
        }
        let warning = format!("{error}; going on, as MCP_STRICT_ENV is false");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
        Ok(())
    }

    fn variable(&self, name: &str) -> Option<String> {
        match self.origin.places.caller.environment.get(name) {
            Some(value) => Some(value.to_string_lossy().into_owned()),
            None => self.own.iter().rfind(|(own, _)| own == name)?.1.clone(),
        }
    }

    fn editor_variable(&self, name: &str) -> Option<String> {
        let places = self.origin.places;
        let workspace = || self.origin.workspace.unwrap_or_else(|| places.workspace());
        let path = match name {
            "/" | "pathSeparator" => std::path::MAIN_SEPARATOR_STR.into(),
            "userHome" => places.caller.home(),
            "cwd" => places.caller.directory.clone(),
            "workspaceFolder" | "workspaceRoot" => workspace().into(),
            "workspaceFolderBasename" => workspace().file_name().unwrap_or_default().into(),
            _ => return None,
        };
        Some(path.to_string_lossy().into_owned())
    }

    fn input(&self, id: &str) -> Result<String> {
        let variable = format!("MCALL_INPUT_{}", variable_name(id));
        let input = self.inputs.iter().find(|input| input.id == id);
        self.variable(&variable).or_else(|| input?.default.clone()).ok_or_else(|| {
            let description = input.and_then(|input| input.description.as_deref()).unwrap_or(id);
            Error::usage("input_needed", format!("the input {id:?} has no value; give it in {variable}"))
                .suggest(format!("export {variable}=..."))
                .detail("variable", variable)
                .detail("description", description)
                .detail("password", input.is_none_or(|input| input.password))
        })
    }
}

fn variable_name(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }).collect()
}

/// Such as `your-api-key-here`, `<YOUR_TOKEN>` or `paste_key_here`: words alone, that no one would use as a secret.
fn is_placeholder(value: &str) -> bool {
    let inner = value.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let words = || inner.unwrap_or(value).split(['-', '_', ' ']);
    let among = |word: Option<&str>, list: &str| {
        word.is_some_and(|word| list.split(' ').any(|known| word.eq_ignore_ascii_case(known)))
    };
    let asks = inner.is_some()
        || among(words().next(), "your insert replace paste")
        || among(words().next_back(), "here");
    asks && words().all(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()))
        && words().any(|word| among(Some(word), "key apikey token secret password pat"))
}
