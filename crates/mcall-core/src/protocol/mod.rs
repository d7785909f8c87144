//! MCP over JSON-RPC: matching replies to requests, and agreeing on an era with the server.

mod connection;
mod dial;
mod exchange;
mod handshake;
mod memory;
pub mod message;
mod router;

pub use connection::{Call, Connection};
pub use dial::{Dial, dial};
pub use exchange::Exchange;
pub use router::{Arrival, Role};

/// The revision without `initialize`.
pub const MODERN: &str = "2026-07-28";
/// The revisions with `initialize`, newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// JSON-RPC error codes.
pub mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
}
