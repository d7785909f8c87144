//! Tool lists from the cache on disk, and from the engine only where the cache has none.

use super::{Client, Observer, Ticket};
use crate::Result;
use crate::catalog::{Catalog, cache};
use crate::config::{Server, Target};
use crate::engine::{Action, Event, Options, Reply, Request};

impl Client {
    /// The tools of one server that its policy allows. `server` is what `target` resolves to.
    pub fn catalog(
        &self,
        target: &Target,
        server: &Server,
        refresh: bool,
        options: Options,
        observer: &mut dyn Observer,
    ) -> Result<Catalog> {
        // A session's own instance may have tools that the shared one lacks.
        match self.cached(server, refresh || self.caller.session.is_some()) {
            Some(catalog) => {
                warn_of(server, observer);
                Ok(catalog)
            }
            None => self
                .request(&Request::new(target.clone(), Action::Catalog { refresh }, options), observer)
                .map(unwrap),
        }
    }

    /// The same for many configured servers, side by side. None is kept warm, and none is waited for past 10 s.
    pub fn catalogs(
        &self,
        servers: &[&Server],
        refresh: bool,
        observer: &mut dyn Observer,
    ) -> Vec<Result<Catalog>> {
        let options = Options { survey: true, ..Options::default() };
        let ask = |server: &Server| {
            Request::new(Target::Name(server.name.clone()), Action::Catalog { refresh }, options)
        };
        let begun: Vec<_> = servers
            .iter()
            .map(|server| self.cached(server, refresh).ok_or_else(|| self.send(&ask(server))))
            .collect();
        let finish = |(server, begun): (&&Server, Result<Catalog, Result<Ticket>>)| match begun {
            Ok(catalog) => {
                warn_of(server, observer);
                Ok(catalog)
            }
            Err(ticket) => self.wait(ticket?, observer).map(unwrap),
        };
        servers.iter().zip(begun).map(finish).collect()
    }

    pub(super) fn cached(&self, server: &Server, skip: bool) -> Option<Catalog> {
        (!skip)
            .then(|| cache::load(&self.caller, server))
            .flatten()
            .map(|catalog| catalog.permitted(&server.policy))
    }
}

/// Says what the engine would have said of an entry, where the cache answers in its place.
fn warn_of(server: &Server, observer: &mut dyn Observer) {
    server.warnings.iter().for_each(|warning| observer.event(Event::Warning(warning.clone())));
}

fn unwrap(reply: Reply) -> Catalog {
    let Reply::Catalog(catalog) = reply else { unreachable!("the reply to a request for a catalog") };
    catalog
}
