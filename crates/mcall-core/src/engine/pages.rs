//! Collects every page of a list.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use indexmap::IndexSet;

use super::clock::after;
use crate::json::Members;
use crate::protocol::{Call, Connection, Role};
use crate::transport::{Fault, MAX_MESSAGE};
use crate::{Error, Kind};

const MAX_PAGES: usize = 10_000;
const MAX_ITEMS: usize = 100_000;

#[derive(Default)]
pub struct Listed {
    /// JSON texts, each once.
    pub items: IndexSet<String>,
    /// The shortest positive `ttlMs`.
    pub ttl: Option<Duration>,
    pub warning: Option<String>,
}

pub async fn all(
    connection: &Rc<Connection>,
    method: &'static str,
    member: &str,
    limit: Duration,
) -> Result<Listed, Fault> {
    let (mut listed, mut cursors, mut cursor, mut size) =
        (Listed::default(), HashSet::new(), None::<String>, 0);
    for _ in 0..MAX_PAGES {
        let params: Vec<_> = cursor.iter().map(|cursor| ("cursor", cursor.as_str())).collect();
        let mut exchange =
            connection.start(&Call { method, params: &params, ..Call::default() }, Role::Plain);
        let page = tokio::time::timeout_at(after(limit), exchange.reply())
            .await
            .map_err(|_| Fault::TimedOut(limit))??;
        size += page.len();
        let page = Members::of(&page);
        let items = page.items(member);
        if listed.items.len() + items.len() > MAX_ITEMS {
            return Err(too_long(method, "100,000 items"));
        }
        if size > MAX_MESSAGE {
            return Err(too_long(method, "256 MiB"));
        }
        listed.items.extend(items.into_iter().map(String::from));
        let ttl = page
            .number("ttlMs")
            .filter(|ms| *ms > 0.0)
            .and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
        listed.ttl = [listed.ttl, ttl].into_iter().flatten().min();
        // An empty string is a cursor like any other.
        let Some(next) = page.get("nextCursor") else { return Ok(listed) };
        if !cursors.insert(next.to_owned()) {
            listed.warning = Some(format!("the cursor of {method} repeats, so the list may be incomplete"));
            return Ok(listed);
        }
        cursor = Some(next.to_owned());
    }
    Err(too_long(method, "10,000 pages"))
}

fn too_long(method: &str, limit: &str) -> Fault {
    Error::new(Kind::Server, "list_too_long", format!("the answer to {method} is past the limit of {limit}"))
        .suggest("configure the server to offer less")
        .into()
}
