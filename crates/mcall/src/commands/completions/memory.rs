//! The resource URIs and prompt names that a server last listed, kept only for completion.

use std::path::PathBuf;
use std::time::Duration;

use mcall_core::catalog::cache;
use mcall_core::config::Server;
use mcall_core::engine::Listing;
use mcall_core::json::{self, Members};
use mcall_core::{Caller, storage};

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// `list` is the JSON array that the listing gave.
pub fn remember(caller: &Caller, server: &Server, listing: Listing, list: &str) {
    let names = json::items(list).unwrap_or_default().into_iter();
    let names = json::array(names.filter_map(|item| Members::of(item).get(member(listing))));
    // A cache that cannot be written costs only completions.
    let _ = storage::save_expiring(&path(caller, server, listing), names.as_bytes(), LIFETIME);
}

/// A template counts up to its first variable.
pub fn recall(caller: &Caller, server: &Server, listing: Listing) -> Vec<String> {
    let stored = std::fs::read_to_string(path(caller, server, listing)).unwrap_or_default();
    let names = json::items(&stored).unwrap_or_default().into_iter().filter_map(json::string);
    let end = |name: &str| name.find('{').filter(|_| listing == Listing::Templates).unwrap_or(name.len());
    names.map(|name| name[..end(&name)].to_owned()).collect()
}

fn member(listing: Listing) -> &'static str {
    match listing {
        Listing::Resources => "uri",
        Listing::Templates => "uriTemplate",
        Listing::Prompts => "name",
    }
}

/// Under the key of the server's tool list.
fn path(caller: &Caller, server: &Server, listing: Listing) -> PathBuf {
    let list = cache::path(caller, server).with_extension(member(listing));
    caller.cache_directory().join("names").join(list.file_name().unwrap_or_default())
}
