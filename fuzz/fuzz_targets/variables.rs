//! Variables in an entry. The input is a text to expand, and also a variable's value.
#![no_main]

use mcall_core::config::{Loader, Purpose, Server};
use mcall_core::{Caller, Kind, Result};
use mcall_fuzz::Home;
use serde_json::{Value, json};

const SECRET: &str = "\u{10fffd}\u{f0001}secret";

/// A file for each way of writing a variable, and how that way names `V`.
const HOSTS: [(&str, &str, &str); 4] = [
    (".config/mcall/servers.json", "mcpServers", "${V}"),
    (".cursor/mcp.json", "mcpServers", "${env:V}"),
    (".gemini/settings.json", "mcpServers", "$V"),
    (".config/opencode/opencode.json", "mcp", "{env:V}"),
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    // No variable holds a zero, and a reference to a file could read any of this machine's.
    if text.contains('\0') || text.contains("file:") || text.contains(SECRET) {
        return;
    }
    let (file, root, reference) = HOSTS[text.len() % HOSTS.len()];
    let home = Home::new();
    let servers = json!({"fuzzed": entry(&format!("<{text}>")), "fixed": entry(&format!("<{reference}|${{U:-${{V}}}}>"))});
    home.write(file, &json!({root: servers}).to_string());

    let mut caller = home.caller();
    caller.environment.set("V", text);
    assert_eq!(
        expand(&caller, "fixed").unwrap(),
        format!("<{text}|{text}>"),
        "a value is never expanded again"
    );

    caller.environment.set("V", SECRET);
    match expand(&caller, "fuzzed") {
        Ok(expanded) if !text.contains(['$', '{']) => assert_eq!(expanded, format!("<{text}>")),
        Ok(expanded) if expanded.contains(SECRET) => {
            assert!(declared(&caller).contains(&"V".into()), "an approval names all that the entry reads");
        }
        Ok(expanded) => assert!(expanded.starts_with('<') && expanded.ends_with('>')),
        Err(error) => assert!(error.kind == Kind::Usage && !error.message.contains(SECRET), "{error:?}"),
    }
});

fn entry(argument: &str) -> Value {
    json!({"command": "c", "args": [argument]})
}

fn expand(caller: &Caller, name: &str) -> Result<String> {
    let target = mcall_core::config::Target::Name(name.into());
    let Server { program, .. } = Loader::default().resolve(&target, caller)?;
    Ok(program.unwrap().args.concat())
}

fn declared(caller: &Caller) -> Vec<Value> {
    let shown = Loader::default().load(caller).unwrap().entry("fuzzed").unwrap().describe(Purpose::Approval);
    shown.get("reads").and_then(Value::as_array).cloned().unwrap_or_default()
}
