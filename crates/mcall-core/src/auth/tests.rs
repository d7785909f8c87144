use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::Url;

use super::account::Account;
use super::attempt::read_redirect;
use super::discovery::parameter;
use super::http::Http;
use crate::Caller;
use crate::config::{Loader, Target};

/// Only the verdict: nothing is resolved or sent.
fn allows(entry: &str, address: &str) -> bool {
    let caller = Caller::default();
    let server = Loader::default().resolve(&Target::Entry(entry.into()), &caller).unwrap();
    let account = Account::new(&server, server.remote.as_ref().unwrap(), &caller);
    Http::new(&Arc::new(account)).check(address).is_ok()
}

#[test]
fn a_remote_server_leads_to_this_machine_only_if_the_entry_does() {
    let remote = r#"{"url": "https://mcp.invalid/"}"#;
    assert!(allows(remote, "https://login.invalid/token"));
    assert!(!allows(remote, "http://127.0.0.1:1/token"));
    assert!(!allows(remote, "https://localhost:1/token"));
    let named = r#"{"url": "https://mcp.invalid/", "oauth": {"tokenUrl": "http://127.0.0.1:1/token"}}"#;
    assert!(allows(named, "http://127.0.0.1:1/token"));
    assert!(!allows(named, "http://127.0.0.1:2/token"));
}

#[test]
fn plain_http_beyond_this_machine_needs_the_entrys_consent() {
    let address = "http://login.invalid/token";
    assert!(!allows(r#"{"url": "https://mcp.invalid/"}"#, address));
    assert!(allows(r#"{"url": "https://mcp.invalid/", "allowInsecureHttp": true}"#, address));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pasted_redirect_keeps_its_code_and_state(
        code in ".+", state in ".+", quote in "['\"]?", has_scheme: bool, ending in "(#_=_)?",
    ) {
        let url = Url::parse_with_params("http://127.0.0.1:1/callback", [("code", &code), ("state", &state)]).unwrap();
        let shown = &url.as_str()[if has_scheme { 0 } else { "http://".len() }..];
        let (read, read_state) = read_redirect(&format!(" {quote}{shown}{ending}{quote}\r\n")).unwrap();
        prop_assert_eq!((parameter(&read, "code"), read_state), (Some(code), state));
    }
}
