//! Hides secrets in what is shown of an entry. References to variables stay, since they are not secret.

use super::references::{self, Piece};
use super::variables::Syntax;

pub(super) const HIDDEN: &str = "***";

/// A value of `env` or of a header: everything but its references and a scheme such as `Bearer`.
pub fn value(text: &str) -> String {
    let scheme =
        ["Bearer ", "Basic ", "Token "].into_iter().find(|scheme| text.starts_with(scheme)).unwrap_or("");
    let pieces = references::pieces(&text[scheme.len()..], Syntax::NoDollar).map(|piece| match piece {
        Piece::Text(text) if text.contains(char::is_alphanumeric) => HIDDEN.to_owned(),
        Piece::Text(text) => text.to_owned(),
        Piece::Reference(reference) => match reference.default {
            Some(default) if !default.is_empty() => format!("${{{}:-{HIDDEN}}}", reference.name),
            _ => reference.written.to_owned(),
        },
    });
    scheme.to_owned() + &pieces.collect::<String>()
}

/// A URL without its credentials, its secret parameters, and parts of its path that look like tokens.
pub fn url(text: &str) -> String {
    let (scheme, rest) = text.split_at(text.find("://").map_or(0, |at| at + 3));
    let query_at = |from: usize| rest[from..].find(['?', '#']).map_or(rest.len(), |at| from + at);
    // People leave a `?` or `#` in a password unescaped.
    let password_end = rest.find('@').filter(|at| has_password(&rest[..query_at(0).min(*at)]));
    let (address, query) = rest.split_at(query_at(password_end.unwrap_or(0)));
    let user_end = address.rfind('@').filter(|at| !address[..*at].contains('/') || has_password(address));
    let (user, address) = address.split_at(user_end.unwrap_or(0));
    let user = match user.split_once(':') {
        Some((name, password)) => format!("{}:{}", token(name), value(password)),
        None => value(user),
    };
    let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let path = path.split('/').map(token).collect::<Vec<_>>().join("/");
    let query = query.split_inclusive(['?', '&', '#']).map(|part| {
        let body = part.trim_end_matches(['?', '&', '#']);
        word(body) + &part[body.len()..]
    });
    format!("{scheme}{user}{host}{path}{}", query.collect::<String>())
}

/// Whether what follows the first colon is no port, and so a password, which may hold a slash.
fn has_password(address: &str) -> bool {
    let authority = address.split('/').next().unwrap_or_default();
    !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err())
}

/// A command's arguments, where a secret may also be the word after its flag.
pub fn words(words: &[String]) -> Vec<String> {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let shown = words.iter().zip(before).map(|(text, before)| {
        let is_flag = before.starts_with('-') && !before.contains(['=', ' ']);
        let account = text
            .split_once(':')
            .filter(|_| matches!(before, "-u" | "--user" | "--username") && !is_url(text));
        match account {
            // `docker run -u 1000:1000` names no password.
            Some((name, password)) if password.parse::<u16>().is_err() => {
                format!("{name}:{}", value(password))
            }
            _ if is_flag && is_secret_name(before) && !text.starts_with("--") => value(text),
            _ => word(text),
        }
    });
    shown.collect()
}

/// One argument: a URL, `name=value`, `Name: value`, JSON, a script, or a token by itself.
pub fn word(text: &str) -> String {
    if text.contains(is_separator) && !is_url(text) || text.starts_with('{') {
        return phrase(text);
    }
    let split = text.find(['=', ':']).map(|at| (&text[..at], &text[at..=at], &text[at + 1..]));
    match split {
        Some((_, ":", rest)) if rest.starts_with("//") => url(text),
        // A MySQL address as Go writes it: `user:password@tcp(host)/database`.
        Some((_, ":", rest)) if rest.contains("@tcp(") || rest.contains("@unix(") => url(text),
        Some((name, sign, rest)) if is_secret_name(name) && !name.contains(['$', '/']) => {
            format!("{name}{sign}{}", value(rest))
        }
        Some((name, sign, rest)) if text.len() < 4096 => format!("{}{sign}{}", token(name), word(rest)),
        Some(_) => HIDDEN.to_owned(),
        None => token(text),
    }
}

/// Text of several words, each of which is hidden if the one before names a secret.
fn phrase(text: &str) -> String {
    let (mut shown, mut is_next_secret) = (String::new(), false);
    for part in text.split_inclusive(is_separator) {
        let body = part.trim_end_matches(is_separator);
        let is_scheme = ["bearer", "basic"].iter().any(|scheme| body.eq_ignore_ascii_case(scheme));
        if body.contains(char::is_alphanumeric) {
            let (brace, body) = body.split_at(body.len() - body.trim_start_matches('{').len());
            shown += brace;
            shown += &if is_next_secret && !is_scheme { value(body) } else { word(body) };
            let is_name = body.starts_with('-') || body.ends_with([':', '=']) || part.ends_with('"');
            is_next_secret =
                is_scheme || is_name && is_secret_name(body) && !body.trim_end_matches('=').contains('=');
        } else {
            shown += body;
        }
        shown += &part[body.len()..];
    }
    shown
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "\"',;".contains(c)
}

fn is_url(text: &str) -> bool {
    // A semicolon parts settings, unless it lies in the password.
    let after_password = text.split_once("://").map(|(scheme, rest)| match rest.split_once('@') {
        Some((user, host)) if has_password(user) && !user.contains('=') => [scheme, host],
        _ => [scheme, rest],
    });
    !text.contains([' ', '"'])
        && after_password.is_some_and(|parts| !parts.iter().any(|part| part.contains(';')))
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let has_word = |word| name.split(['-', '_']).any(|part| part == word);
    "key token secret pass pwd auth credential cookie signature bearer"
        .split(' ')
        .any(|part| name.contains(part))
        || ["pat", "sig", "code", "jwt"].into_iter().any(has_word)
}

/// Hides a word that looks like an issued key: a well-known prefix, or a long run of letters and digits.
fn token(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+%".contains(c));
    let is_random = |run: &str| {
        run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    };
    let has_prefix =
        "sk- sk_ ghp_ gho_ github_pat_ glpat- xoxb- xoxp-".split(' ').any(|prefix| text.starts_with(prefix));
    let is_token = is_plain && (has_prefix || text.len() >= 16 && text.split(['-', '_', '.']).any(is_random));
    if is_token { HIDDEN } else { text }.to_owned()
}
