//! Checks of what an entry or a command line gives as a command, a URL or a header.

use std::path::Path;

use super::mask;
use crate::{Error, Result, witness};

pub fn invalid(cause: &str) -> Error {
    Error::usage("invalid_entry", cause)
}

/// Whether a word ends as the name of a script or a program does.
pub fn is_script(word: &str) -> bool {
    let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
    "sh js mjs cjs ts py rb ps1 cmd bat exe".split(' ').any(|known| known == extension)
}

/// The words of a command line, of which there is at least one. If `whole` is the path of a file, it is one word.
pub fn split_command(line: &str, whole: &str, directory: &Path) -> Result<Vec<String>> {
    let is_windows_program = whole.get(1..3) == Some(":\\") && whole.to_ascii_lowercase().ends_with(".exe");
    if is_windows_program || whole.contains(['/', '\\']) && witness::tried(&directory.join(whole)).is_file() {
        return Ok(vec![line.to_owned()]);
    }
    let line = if cfg!(windows) { line.replace('\\', "\\\\") } else { line.to_owned() };
    match shell_words::split(&line) {
        Ok(words) if words.is_empty() => Err(invalid("the command is empty")),
        Ok(words) => Ok(words),
        Err(_) => Err(invalid("the command has a quote that is not closed")),
    }
}

pub fn checked_url(text: &str) -> Result<String> {
    let cause = match url::Url::parse(text.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(text.trim().to_owned()),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            "it must start with http:// or https://".into()
        }
        Err(error) => error.to_string(),
    };
    Err(Error::usage("invalid_url", format!("the URL is not valid: {cause}"))
        .suggest("give a URL such as https://mcp.example.com/mcp"))
}

/// Adds a header in place of any other of its name.
pub fn set_header(headers: &mut Vec<(String, String)>, name: &str, value: &str) -> Result<()> {
    let (name, value) = (name.trim(), value.trim());
    let refused = |cause: String| {
        Error::usage("invalid_header", cause).suggest("give headers as 'Name: value', each on one line")
    };
    if http::HeaderName::from_bytes(name.as_bytes()).is_err() {
        let start = name.split([' ', ':', '=']).next().unwrap_or_default();
        return Err(refused(format!(
            "the header name that starts with {:?} is not valid",
            mask::word(start)
        )));
    }
    if http::HeaderValue::from_str(value).is_err() {
        return Err(refused(format!(
            "the value of the header {name} holds a line break or a control character"
        )));
    }
    headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
    headers.push((name.to_owned(), value.to_owned()));
    Ok(())
}
