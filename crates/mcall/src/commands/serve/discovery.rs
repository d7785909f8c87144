//! What the gateway says of itself. A host keeps all of it in every prompt, so each word counts.

use mcall_core::json::{Members, Object};
use mcall_core::protocol::{LEGACY, MODERN};
use mcall_core::text;

use super::Gateway;
use super::host::Peer;

const IDENTITY: &str = concat!(r#"{"name":"mcall","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);
const CAPABILITIES: &str = r#"{"tools":{}}"#;
const NAMES_LIMIT: usize = 240;

const SEARCH: &str = r#"{"name":"search",
    "description":"Find tools across all servers. Returns the best five as server/tool(parameters); ? is optional.",
    "inputSchema":{"type":"object",
    "properties":{"query":{"type":"string","description":"What the tool should do"}},"required":["query"]},
    "annotations":{"readOnlyHint":true}}"#;
const DESCRIBE: &str = r#"{"name":"describe",
    "description":"Explain a tool and each parameter. Without tool, list the server's tools.",
    "inputSchema":{"type":"object",
    "properties":{"server":{"type":"string"},"tool":{"type":"string"}},"required":["server"]},
    "annotations":{"readOnlyHint":true}}"#;
/// Its annotations follow. Some hosts close an object that does not say it is open.
const CALL: &str = r#"{"name":"call","description":"Run a tool that search or describe showed.",
    "inputSchema":{"type":"object",
    "properties":{"server":{"type":"string"},"tool":{"type":"string"},
    "arguments":{"type":"object","additionalProperties":true}},"required":["server","tool"]}"#;

pub fn versions() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}

pub fn initialize(gateway: &Gateway, params: &Members<'_>) -> String {
    let wanted = params.string("protocolVersion").unwrap_or_default();
    let version = LEGACY.into_iter().find(|version| *version == wanted).unwrap_or(LEGACY[0]);
    introduction(gateway).value("protocolVersion", version).raw("serverInfo", IDENTITY).finish()
}

pub fn discover(gateway: &Gateway, peer: Peer) -> String {
    let meta = Object::new().raw("io.modelcontextprotocol/serverInfo", IDENTITY).finish();
    cacheable(introduction(gateway).value("supportedVersions", &versions()).raw("_meta", &meta), peer)
}

pub fn tools(gateway: &Gateway, peer: Peer) -> String {
    let is_read_only = gateway.client.caller().read_only;
    let tools = format!(r#"[{SEARCH},{DESCRIBE},{CALL},"annotations":{{"readOnlyHint":{is_read_only}}}}}]"#);
    cacheable(Object::new().raw("tools", &tools), peer)
}

fn introduction(gateway: &Gateway) -> Object {
    let names = gateway.servers().unwrap_or_default().join(", ");
    let instructions = format!("Search, then call. Servers: {}", text::clip(&names, NAMES_LIMIT));
    Object::new().raw("capabilities", CAPABILITIES).value("instructions", &instructions)
}

fn cacheable(result: Object, peer: Peer) -> String {
    if peer.is_modern { result.value("ttlMs", &0).value("cacheScope", "private") } else { result }.finish()
}
