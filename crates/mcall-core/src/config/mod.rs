//! From config files and command lines to a resolved [`Server`].
//!
//! `hosts` describes each program's files and `sources` finds them. `document` turns a file into JSON text,
//! `contents` finds its entries, and `dialect` reads each into a `definition`, which `cache` keeps. `loader`
//! merges them under `trust`, `switches` and `limits`. Only when an entry is used does `resolve` expand its
//! `variables`.

mod addition;
mod cache;
mod checks;
mod contents;
mod definition;
mod definitions;
mod describe;
mod dialect;
mod document;
mod dotenv;
pub mod edit;
mod entry;
mod environment;
mod fields;
mod hosts;
mod limits;
mod loader;
pub mod mask;
mod merged;
mod policy;
#[cfg(test)]
mod properties;
mod references;
mod resolve;
pub mod secrets;
mod server;
mod sources;
mod switches;
mod targets;
mod trust;
mod variables;
mod yaml;

pub use addition::Addition;
pub use checks::is_script;
pub use describe::Purpose;
pub(crate) use document::read as read_text;
pub use entry::Entry;
pub use loader::Loader;
pub use merged::{Config, File};
pub use policy::Policy;
pub use server::{Flavor, HeadersHelper, OAuth, Program, Remote, Server, Target, Tls};
pub use sources::{named_file, own_file};
pub use trust::approve;
