//! Reads `.env` files as the editors do: `$` is text, so a password that holds one arrives whole.

/// The pairs in order, or a line and a cause.
pub fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, &'static str)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut pairs = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let fault = |cause| (1 + text[..text.len() - rest.len()].matches('\n').count(), cause);
        let line = first_line(rest);
        let mut length = line.len();
        if !line.starts_with('#') {
            let (name, after) =
                line.split_once(['=', ':']).ok_or_else(|| fault("a line must be NAME=VALUE"))?;
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            if name.is_empty() || name.contains(char::is_whitespace) {
                return Err(fault("a line must be NAME=VALUE"));
            }
            let start = line.len() - after.trim_start().len();
            let (value, end) = match after.trim_start().chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => {
                    quoted(&rest[start..], quote).ok_or_else(|| fault("a quote is not closed"))?
                }
                _ => (unquoted(after).to_owned(), 0),
            };
            let tail = first_line(&rest[start + end..]);
            if end > 0 && !(tail.trim().is_empty() || tail.trim_start().starts_with('#')) {
                return Err(fault("text follows the closing quote"));
            }
            length = start + end + tail.len();
            pairs.push((name.to_owned(), value));
        }
        rest = rest[length..].trim_start();
    }
    Ok(pairs)
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// A comment starts at a `#` that follows a blank.
fn unquoted(text: &str) -> &str {
    let comment = text.match_indices('#').find(|(at, _)| text[..*at].ends_with([' ', '\t']));
    text[..comment.map_or(text.len(), |(at, _)| at)].trim()
}

/// The value, which may span lines, and the offset past its closing quote. Only double quotes have escapes.
fn quoted(text: &str, quote: char) -> Option<(String, usize)> {
    let mut value = String::new();
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (at, character) if character == quote => return Some((value, at + 1)),
            (_, '\\') if quote == '"' => match characters.next()?.1 {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                escaped @ ('"' | '\\') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            (_, character) => value.push(character),
        }
    }
}
