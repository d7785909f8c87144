//! Keeps an entry's secrets out of what its server says: refusals and stderr often quote them.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::environment::is_secret;
use super::mask::{self, HIDDEN};
use super::server::Server;
use crate::caller::Environment;

/// A shorter value would be found inside ordinary words.
const SHORTEST: usize = 8;

/// Hides each secret, also where JSON has escaped its slashes.
pub fn hide<T: AsRef<str>>(text: &mut String, secrets: impl IntoIterator<Item = T>) {
    for secret in secrets.into_iter().filter(|secret| secret.as_ref().len() >= SHORTEST) {
        for spelling in [secret.as_ref(), &secret.as_ref().replace('/', "\\/")] {
            if text.contains(spelling) {
                *text = text.replace(spelling, HIDDEN);
            }
        }
    }
}

/// The credential in a header, if its name or its look says that it has one.
pub fn in_header<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    value.rsplit(' ').next().filter(|last| mask::is_secret_name(name) || mask::word(last) == HIDDEN)
}

impl Server {
    /// What its headers, URLs, arguments and variables hold that is plainly secret.
    pub fn secrets(&self, caller: &Environment) -> Vec<String> {
        let mut secrets = Vec::new();
        if let Some(remote) = &self.remote {
            secrets.extend(
                remote.headers.iter().filter_map(|(name, value)| in_header(name, value)).map(String::from),
            );
            secrets.extend(in_url(&remote.url));
        }
        let Some(program) = &self.program else { return secrets };
        for (word, shown) in program.args.iter().zip(mask::words(&program.args)) {
            let hidden = shown.strip_suffix(HIDDEN).and_then(|name| word.strip_prefix(name));
            secrets.extend(hidden.map(String::from).into_iter().chain(in_url(word)));
        }
        for (name, value) in program.environment(caller).0.iter() {
            let value = value.to_string_lossy();
            secrets.extend(in_url(&value));
            secrets.extend(is_secret(name.as_encoded_bytes()).then(|| value.into_owned()));
        }
        // `SSH_KEY` may hold a path, which an error needs to name. Base64 has no dots.
        secrets.retain(|value| {
            !(Path::new(value).is_absolute() && (value.contains('.') || Path::new(value).exists()))
        });
        secrets
    }
}

/// Its password and its secret parameters, as written and decoded.
fn in_url(text: &str) -> Vec<String> {
    let Ok(url) = url::Url::parse(text) else { return Vec::new() };
    let parameters =
        url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
    let written = parameters
        .filter(|(name, _)| mask::is_secret_name(name))
        .map(|(_, value)| value)
        .chain(url.password());
    written
        .flat_map(|value| [value.into(), percent_decode_str(value).decode_utf8_lossy().into_owned()])
        .collect()
}
