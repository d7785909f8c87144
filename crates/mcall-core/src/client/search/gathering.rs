//! Gathers the servers' lists into an index, which is kept for as long as those stay the same.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::shortcut::Shortcut;
use super::{LeftOut, Search};
use crate::catalog::search::Searcher;
use crate::catalog::{Catalog, cache, prose};
use crate::client::{Client, Observer};
use crate::config::{Loader, Server, Target};
use crate::engine::{Event, Options};
use crate::witness::{self, Witness};
use crate::{Caller, Error, Kind, Result, storage};

/// A server to search.
struct Source {
    server: Server,
    list_path: PathBuf,
    /// Taken before the list is read, so that a list that changes meanwhile is never kept under the new stamp.
    stamp: Option<(cache::Stamp, SystemTime)>,
    catalog: Option<Catalog>,
}

/// One search, while it gathers its lists.
struct Gathering<'a> {
    client: &'a Client,
    target: Option<&'a Target>,
    observer: &'a mut dyn Observer,
    sources: Vec<Source>,
    failures: Failures,
}

/// Why each of some servers cannot be searched, by name.
type Failures = Vec<(String, Error)>;

/// The index, and the servers that it lacks. If no server had to be asked, the way to it is kept at `shortcut`.
pub fn gather(
    client: &Client,
    search: &Search,
    left_out: LeftOut,
    shortcut: Option<&Path>,
    observer: &mut dyn Observer,
) -> Result<(Searcher, Failures)> {
    let (caller, mut warnings) = (client.caller(), Vec::new());
    let look = || configured(caller, search.target, left_out, &mut warnings);
    let (configured, witness) = Witness::of(look, &|name| caller.environment.get(name));
    let (sources, failures) = configured?;
    let must_ask = |source: &Source| search.refresh || source.stamp.is_none();
    // The engine warns of the servers that it is asked for.
    let cached = sources.iter().filter(|source| !must_ask(source));
    warnings.extend(cached.flat_map(|source| source.server.warnings.clone()));
    warnings.iter().for_each(|warning| observer.event(Event::Warning(warning.clone())));

    let expiries = sources.iter().map(|source| Some(source.stamp.filter(|_| !search.refresh)?.1));
    let (expiry, count) = (expiries.min().flatten(), sources.len());
    let mut gathering = Gathering { client, target: search.target, observer, sources, failures };
    let searcher = gathering.searcher(search.refresh, must_ask)?;
    if let (Some(path), Some(witness), Some(expiry)) = (shortcut, witness, expiry)
        && let Some((index, stamp)) = gathering.place().filter(|_| gathering.sources.len() == count)
    {
        let failures = gathering.failures.clone();
        Shortcut { witness, expiry, index: index.into(), stamp, warnings, failures }.save(path);
    }
    Ok((searcher, gathering.failures))
}

/// What the config and the cache say, before any server is asked.
fn configured(
    caller: &Caller,
    target: Option<&Target>,
    left_out: LeftOut,
    warnings: &mut Vec<String>,
) -> Result<(Vec<Source>, Failures)> {
    let mut loader = Loader::default();
    let servers = match target {
        Some(target) => vec![(String::new(), Ok(loader.resolve(target, caller)?))],
        None => {
            let config = loader.load(caller)?;
            warnings.extend(config.problems().map(|problem| problem.message.clone()));
            config.servers(caller)
        }
    };
    witness::will_read(&cache::directory_of_lists(caller));
    let (mut sources, mut failures) = (Vec::with_capacity(servers.len()), Vec::new());
    for (name, server) in servers {
        match server {
            Ok(server) if left_out.is_some_and(|is_left_out| is_left_out(&server)) => {}
            Ok(server) => {
                let list_path = cache::path(caller, &server);
                sources.push(Source { stamp: cache::stamp(&list_path), server, list_path, catalog: None });
            }
            Err(error) if error.code == "server_disabled" => {}
            Err(error) => failures.push((name, error)),
        }
    }
    Ok((sources, failures))
}

impl Gathering<'_> {
    fn searcher(&mut self, refresh: bool, must_ask: impl Fn(&Source) -> bool) -> Result<Searcher> {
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
        let stamps: Vec<_> =
            self.sources.iter().map(|source| Some(source.stamp?.0)).collect::<Option<_>>()?;
        let identities = self
            .sources
            .iter()
            .map(|Source { server, list_path, .. }| (&server.name, list_path.file_name(), &server.policy));
        let name = storage::fingerprint(&(storage::BUILD, identities.collect::<Vec<_>>()));
        let stamp = storage::fingerprint(&(&name, stamps));
        Some((self.client.caller().cache_directory().join("search").join(name), stamp))
    }
}
