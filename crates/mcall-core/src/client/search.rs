//! Search over the configured servers.
