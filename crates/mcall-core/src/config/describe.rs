//! An entry as it is shown: in our dialect, unexpanded, and without its secrets.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use url::Url;

use super::definition::{RemoteSettings, Settings};
use super::entry::Entry;
use super::mask;
use super::references::{self, Piece};
use super::variables::Syntax;
use crate::text;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Every literal value of `env` and `headers` is hidden.
    Listing,
    /// Only what is plainly a secret is hidden, so that nothing can run unseen.
    Approval,
}

impl Entry {
    /// The settings that the entry gives; none if it is broken.
    pub fn describe(&self, purpose: Purpose) -> Map<String, Value> {
        let Ok(settings) = &self.definition.settings else { return Map::new() };
        let mut shown = settings.remote.as_ref().map(|remote| purpose.remote(remote)).unwrap_or_default();
        shown.extend(purpose.local(settings));
        let files: Vec<_> = self.limits.iter().map(|limit| limit.file.to_string_lossy()).collect();
        shown.extend(present(json!({"limitedBy": files})));
        if purpose == Purpose::Approval {
            let defaults = self.definition.inputs.iter().map(|input| (&*input.id, input.default.as_deref()));
            shown.extend(present(
                json!({"inputs": purpose.pairs(defaults), "reads": self.references(settings)}),
            ));
        }
        shown
    }

    /// Every variable, input and file that the entry would take a value from.
    fn references(&self, settings: &Settings) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        collect(&serde_json::to_value(settings).unwrap_or_default(), self.definition.syntax, &mut found);
        let optional = settings.remote.iter().flat_map(|remote| &remote.optional_headers);
        found.extend(optional.map(|(_, variable)| variable.clone()));
        found
    }
}

fn collect(value: &Value, syntax: Syntax, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, syntax, found)),
        Value::Object(members) => members.values().for_each(|member| collect(member, syntax, found)),
        Value::String(text) => {
            for piece in references::pieces(text, syntax) {
                let Piece::Reference(reference) = piece else { continue };
                found.insert(match reference.kind {
                    "" | "env" => reference.name.to_owned(),
                    kind => format!("{kind}:{}", reference.name),
                });
                collect(&reference.default.into(), syntax, found);
            }
        }
        _ => {}
    }
}

impl Purpose {
    fn remote(self, remote: &RemoteSettings) -> Map<String, Value> {
        let mut headers = self.pairs(remote.headers.iter().map(|(name, value)| (&**name, Some(&**value))));
        let optional = remote.optional_headers.iter();
        headers.extend(optional.map(|(name, variable)| (name.clone(), format!("${{{variable}:-}}").into())));
        let mut oauth = present(serde_json::to_value(&remote.oauth).unwrap_or_default());
        if let Some(Value::String(secret)) = oauth.get_mut("clientSecret") {
            *secret = mask::value(secret);
        }
        for (_, value) in oauth.iter_mut().filter(|(key, _)| key.ends_with("Url")) {
            *value = value.as_str().map(|address| self.url(address)).into();
        }
        present(json!({
            "url": self.url(&remote.url),
            "headers": headers,
            "headersHelper": remote.headers_helper.as_ref().map(|line| self.code(line, mask::word(line))),
            "oauth": oauth,
            "caFile": remote.ca_file,
            "clientCert": remote.client_cert,
            "clientKey": remote.client_key,
            "allowInsecureHttp": remote.allow_insecure_http,
        }))
    }

    fn local(self, settings: &Settings) -> Map<String, Value> {
        let mut masked = mask::words(&settings.args);
        // The first word that is no flag names what runs, as in `npx -y sk-tools`, however like a key it looks.
        let subject = settings.args.iter().position(|word| !word.starts_with('-'));
        if let Some(at) = subject.filter(|at| self == Self::Approval && masked[*at] == mask::HIDDEN)
            && !settings.args[..at].last().is_some_and(|flag| mask::is_secret_name(flag))
        {
            masked[at].clone_from(&settings.args[at]);
        }
        let args = settings.args.iter().zip(masked);
        let mut shown = present(json!({
            "command": settings.command.as_ref().map(|command| self.code(command, mask::word(command))),
            "args": args.map(|(written, masked)| self.code(written, masked)).collect::<Vec<_>>(),
            "cwd": settings.cwd,
            "env": self.pairs(settings.env.iter().map(|(name, value)| (&**name, value.as_deref()))),
            "envFile": settings.env_files,
            "inheritEnv": settings.inherit,
            "disabledTools": settings.policy.denied,
            "readOnly": settings.policy.read_only,
            "roots": settings.roots,
            "timeout": settings.timeout.map(text::show_duration),
            "startupTimeout": settings.startup_timeout.map(text::show_duration),
        }));
        shown.extend(settings.policy.allowed.clone().map(|globs| ("allowedTools".into(), globs.into())));
        shown
    }

    fn pairs<'a>(self, pairs: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> Map<String, Value> {
        let show = |name, value| match self {
            Self::Approval if !mask::is_secret_name(name) => self.code(value, mask::word(value)),
            _ => self.with_paths(value, mask::value(value)),
        };
        pairs.map(|(name, value)| (name.to_owned(), value.map(|value| show(name, value)).into())).collect()
    }

    /// For approval, a text that a shell could read as several commands is shown whole.
    fn code(self, written: &str, masked: String) -> String {
        let is_url = written.starts_with("http") && !written.contains(' ');
        let is_script = written.contains([';', '|', '`', '(', '\n'])
            || written.contains("= ")
            || written.contains('&') && !is_url;
        if self == Self::Approval && is_script {
            written.to_owned()
        } else {
            self.with_paths(written, masked)
        }
    }

    /// For approval, a path is shown even where a secret would stand: `GIT_ASKPASS` names a program.
    fn with_paths(self, written: &str, masked: String) -> String {
        let is_path = |word: &str| word.contains("./") || word.starts_with("~/") || super::is_script(word);
        let hides_path = written.split_whitespace().any(|word| is_path(word) && !masked.contains(word));
        if self == Self::Approval && hides_path { written.to_owned() } else { masked }
    }

    /// For approval, a URL is shown whole if what looks like its user may be its host, as in `http://a\@b`.
    fn url(self, written: &str) -> String {
        let masked = mask::url(written);
        let origin = |text| Url::parse(text).ok().map(|url| url.origin());
        let hides_host =
            written.contains('@') && origin(written).is_none_or(|real| Some(real) != origin(&masked));
        if self == Self::Approval && hides_host { written.to_owned() } else { masked }
    }
}

/// The members of an object that say something.
pub(super) fn present(object: Value) -> Map<String, Value> {
    let Value::Object(mut members) = object else { return Map::new() };
    members.retain(|_, value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => true,
    });
    members
}
