//! Keeps an entry's secrets out of what its server says: refusals and stderr often quote them.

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

impl Server {
    /// The values of its headers, URL parameters and variables whose names say that they are secret.
    pub fn secrets(&self, caller: &Environment) -> Vec<String> {
        let mut named: Vec<(String, String)> = Vec::new();
        if let Some(remote) = &self.remote {
            let credential = |value: &str| value.rsplit(' ').next().unwrap_or_default().to_owned();
            named.extend(remote.headers.iter().map(|(name, value)| (name.clone(), credential(value))));
            if let Ok(url) = url::Url::parse(&remote.url) {
                named.extend(url.query_pairs().into_owned());
                let written = url.query().into_iter().flat_map(|query| query.split('&'));
                let written = written.filter_map(|pair| pair.split_once('='));
                let password = url.password().map(|password| ("password", password));
                named.extend(written.chain(password).map(|(name, value)| (name.into(), value.into())));
            }
        }
        if let Some(program) = &self.program {
            let text = |part: &std::ffi::OsStr| part.to_string_lossy().into_owned();
            named.extend(program.environment(caller).0.iter().map(|(name, value)| (text(name), text(value))));
        }
        // `SSH_AUTH_SOCK` and `KEYCLOAK_URL` hold places, which an error needs to name.
        let is_place = |value: &str| {
            std::path::Path::new(value).is_absolute() || value.contains("://") && !value.contains('@')
        };
        named.retain(|(name, value)| mask::is_secret_name(name) && !is_place(value));
        named.into_iter().map(|(_, value)| value).collect()
    }
}
