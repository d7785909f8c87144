//! Ranked search over the tools of many servers.
