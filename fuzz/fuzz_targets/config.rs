//! Config files. The input is a file in each format, and also a value inside one in each dialect.
#![no_main]

use mcall_core::Result;
use mcall_core::config::{Config, Loader, Purpose};
use mcall_fuzz::Home;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let home = Home::new();
    for file in ["a.json", "a.toml", "a.yaml"] {
        let found = read_or_refused_by_name(&home, file, text);
        if !text.contains(['\r', '\u{feff}']) {
            let as_saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            assert_eq!(
                read_or_refused_by_name(&home, file, &as_saved),
                found,
                "a BOM and CRLF change nothing"
            );
        }
    }
    // Variables are another target's business.
    if text.len() < 64 && !text.contains(['$', '{', '~', '\0']) {
        every_dialect_says_the_same(&home, &format!("<{text}"));
    }
});

fn load(home: &Home, file: &str, text: &str) -> Result<Config> {
    let mut caller = home.caller();
    caller.config = Some(home.write(file, text).into());
    Loader::default().load(&caller)
}

/// The entries' names and transports.
fn read_or_refused_by_name(
    home: &Home,
    file: &str,
    text: &str,
) -> Option<Vec<(String, Option<&'static str>)>> {
    let config =
        load(home, file, text).inspect_err(|error| assert!(error.message.contains(file), "{error:?}"));
    let summary = config.ok()?.entries.into_iter().map(|entry| {
        let line: usize = entry.place().rsplit(':').next().unwrap().parse().unwrap();
        assert!((1..=text.split('\n').count()).contains(&line));
        assert_eq!(entry.fault().is_some(), entry.transport().is_none());
        for purpose in [Purpose::Listing, Purpose::Approval] {
            assert_eq!(entry.describe(purpose).is_empty(), entry.fault().is_some());
        }
        (entry.name.clone(), entry.transport())
    });
    Some(summary.collect())
}

fn every_dialect_says_the_same(home: &Home, value: &str) {
    let usual = json!({"command": "c", "args": [value]});
    // The one escape that JSON, TOML and YAML share.
    let escape = |c: char| if c > '\u{ffff}' { c.into() } else { format!("\\u{:04x}", u32::from(c)) };
    let escaped: String = value.chars().map(escape).collect();
    for (file, text) in [
        ("b.json", json!({"mcpServers": {"s": usual}}).to_string()),
        ("c.json", format!("/* ] */ {{\"servers\": {{ // \"\r\n\"s\": {usual},\r\n}},}}")),
        ("d.json", json!({"mcp": {"s": {"command": ["c", value]}}}).to_string()),
        (
            "e.json",
            json!({"context_servers": {"s": {"command": {"path": "c", "args": [value]}}}}).to_string(),
        ),
        ("b.toml", format!("[mcp_servers.s]\ncommand = 'c'\nargs = [\"{escaped}\"]")),
        ("b.yaml", format!("extensions:\n  s:\n    cmd: c\n    args:\n    - \"{escaped}\"")),
    ] {
        let config = load(home, file, &text).unwrap();
        let server = config.resolve(config.entry("s").unwrap(), &home.caller()).unwrap();
        assert_eq!(server.program.unwrap().args, [value], "{text}");
    }
}
