//! Search over the configured servers, through an index that is kept for as long as their cached lists stay the same.

use std::path::PathBuf;

use super::catalogs::warn_of;
use super::{Client, Observer};
pub use crate::catalog::search::Hit;
use crate::catalog::search::Searcher;
use crate::catalog::search::meaning::{self, Comparison};
use crate::catalog::{Catalog, cache, prose};
use crate::config::{Loader, Server, Target};
use crate::engine::{Event, Options, Reply, Request};

use crate::{Error, Kind, Result, storage};

pub const DEFAULT_LIMIT: usize = 5;

pub struct Search<'a> {
    /// The need, in words.
    pub query: &'a str,
    /// The one server to search; without it, all that are configured.
    pub target: Option<&'a Target>,
    pub limit: usize,
    /// Ask the servers for their lists, even where those are cached.
    pub refresh: bool,
}

#[derive(Debug)]
pub struct Found {
    /// The best first; none if nothing fits.
    pub hits: Vec<Hit>,
    /// The servers that could not be searched, by name.
    pub failures: Vec<(String, Error)>,
}

/// A server to search.
struct Source {
    server: Server,
    list_path: PathBuf,
    /// Taken before the list is read, so that a list that changes meanwhile is never kept under the new stamp.
    stamp: Option<cache::Stamp>,
    catalog: Option<Catalog>,
}

/// One search, while it gathers its lists.
struct Gathering<'a> {
    client: &'a Client,
    target: Option<&'a Target>,
    observer: &'a mut dyn Observer,
    sources: Vec<Source>,
    failures: Vec<(String, Error)>,
}

impl Client {
    /// Starts only servers whose list is not cached. It fails if no server can be searched.
    pub fn search(&self, search: &Search, observer: &mut dyn Observer) -> Result<Found> {
        self.search_without(search, &|_| false, observer)
    }

    /// The same, but a server that `is_left_out` is neither started nor searched.
    pub fn search_without(
        &self,
        search: &Search,
        is_left_out: &dyn Fn(&Server) -> bool,
        observer: &mut dyn Observer,
    ) -> Result<Found> {
        if search.query.trim().is_empty() {
            let error =
                Error::usage("missing_argument", "a search needs words that say what the tool should do");
            return Err(error.suggest("mcall search rename a file"));
        }
        let mut gathering = Gathering::new(self, search.target, observer)?;
        gathering.sources.retain(|source| !is_left_out(&source.server));
        let searcher = gathering.searcher(search.refresh)?;
        let failures = gathering.failures;
        let likeness = self.likeness(&searcher, search.query, observer)?;
        Ok(Found { hits: searcher.search(search.query, &likeness).take(search.limit).collect(), failures })
    }

    /// What the caller's sentence model makes of each tool; nothing if there is none.
    fn likeness(&self, searcher: &Searcher, query: &str, observer: &mut dyn Observer) -> Result<Vec<f32>> {
        let mut progress = |message: &str, done, total| {
            observer.event(Event::progress(message, done, total));
            if observer.is_interrupted() { Err(Error::interrupted()) } else { Ok(()) }
        };
        let Some(model) = meaning::folder(&self.caller, &mut progress)? else { return Ok(Vec::new()) };
        // An index that has no stamp cannot be told from another.
        let mut texts = searcher.stamp().is_empty().then(|| searcher.gists());
        loop {
            let comparison = Comparison { query: query.into(), stamp: searcher.stamp().into(), texts };
            match self.request(&Request::Compare { model: model.clone(), comparison }, observer)? {
                Reply::Likeness(Some(likeness)) => return Ok(likeness),
                _ => texts = Some(searcher.gists()),
            }
        }
    }
}

impl<'a> Gathering<'a> {
    fn new(client: &'a Client, target: Option<&'a Target>, observer: &'a mut dyn Observer) -> Result<Self> {
        let (caller, mut loader) = (client.caller(), Loader::default());
        let servers = match target {
            Some(target) => vec![(String::new(), Ok(loader.resolve(target, caller)?))],
            None => {
                let config = loader.load(caller)?;
                config.problems().for_each(|problem| observer.event(Event::Warning(problem.message.clone())));
                config.servers(caller)
            }
        };
        let (mut sources, mut failures) = (Vec::with_capacity(servers.len()), Vec::new());
        for (name, server) in servers {
            match server {
                Ok(server) => {
                    let list_path = cache::path(caller, &server);
                    sources.push(Source {
                        stamp: cache::stamp(&list_path),
                        server,
                        list_path,
                        catalog: None,
                    });
                }
                Err(error) if error.code == "server_disabled" => {}
                Err(error) => failures.push((name, error)),
            }
        }
        Ok(Self { client, target, observer, sources, failures })
    }

    fn searcher(&mut self, refresh: bool) -> Result<Searcher> {
        let must_ask = |source: &Source| refresh || source.stamp.is_none();
        for source in self.sources.iter().filter(|source| !must_ask(source)) {
            warn_of(&source.server, self.observer);
        }
        self.load(refresh, must_ask)?;
        for source in self.sources.iter_mut().filter(|source| source.catalog.is_some()) {
            source.stamp = cache::stamp(&source.list_path);
            // A list that reached the cache is read from there, after its stamp.
            source.catalog.take_if(|_| source.stamp.is_some());
        }
        if let Some(kept) = self.place().and_then(|(path, stamp)| Searcher::open(&path, &stamp)) {
            return Ok(kept);
        }
        for source in self.sources.iter_mut().filter(|source| source.catalog.is_none()) {
            source.catalog = self.client.cached(&source.server, false);
        }
        self.load(false, |source| source.catalog.is_none())?;
        let lists = self
            .sources
            .iter()
            .filter_map(|source| Some((&*source.server.name, &*source.catalog.as_ref()?.tools)));
        let (path, stamp) = self.place().unzip();
        let searcher = Searcher::build(&stamp.unwrap_or_default(), &lists.collect::<Vec<_>>());
        path.inspect(|path| searcher.save(path));
        Ok(searcher)
    }

    /// Gives each wanted source its list, or moves it to the failures.
    fn load(&mut self, refresh: bool, is_wanted: impl Fn(&Source) -> bool) -> Result<()> {
        let servers: Vec<_> =
            self.sources.iter().filter(|source| is_wanted(source)).map(|source| &source.server).collect();
        let catalogs = match (self.target, &servers[..]) {
            (Some(target), [server]) => {
                let options = Options { survey: true, ..Options::default() };
                vec![self.client.catalog(target, server, refresh, options, self.observer)]
            }
            _ => self.client.catalogs(&servers, refresh, self.observer),
        };
        let mut catalogs = catalogs.into_iter();
        self.sources.retain_mut(|source| {
            match is_wanted(source).then(|| catalogs.next()).flatten() {
                Some(Ok(catalog)) => source.catalog = Some(catalog),
                Some(Err(error)) => {
                    self.failures.push((source.server.name.clone(), error));
                    return false;
                }
                None => {}
            }
            true
        });
        self.check()
    }

    /// Ends the search if the caller gave up, or if every server failed.
    fn check(&mut self) -> Result<()> {
        if self.failures.iter().any(|(_, error)| error.kind == Kind::Interrupted) {
            return Err(Error::interrupted());
        }
        let Some((_, last)) = self.failures.pop_if(|_| self.sources.is_empty()) else { return Ok(()) };
        for (name, error) in &self.failures {
            self.observer.event(Event::Warning(format!("{}: {error}", prose::label(name))));
        }
        Err(last)
    }

    /// Where the index of these servers and policies is kept, and the stamp of their lists, if all are cached.
    fn place(&self) -> Option<(PathBuf, String)> {
        let stamps: Vec<_> = self.sources.iter().map(|source| source.stamp).collect::<Option<_>>()?;
        let identities = self.sources.iter().map(|Source { server, list_path, .. }| {
            let policy = &server.policy;
            (&server.name, list_path.file_name(), &policy.allowed, &policy.denied, policy.read_only)
        });
        let name = storage::fingerprint(&(storage::BUILD, identities.collect::<Vec<_>>()));
        let stamp = storage::fingerprint(&(&name, stamps));
        Some((self.client.caller().cache_directory().join("search").join(name), stamp))
    }
}
