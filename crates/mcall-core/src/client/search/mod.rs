//! Search over the configured servers.

mod gathering;
mod shortcut;

use self::gathering::gather;
use self::shortcut::Shortcut;
use super::{Client, Observer};
use crate::catalog::search::Searcher;
use crate::catalog::search::meaning::{self, Comparison};
pub use crate::catalog::search::{Answer, Hit};
use crate::config::{Server, Target};
use crate::engine::{Event, Reply, Request};
use crate::{Error, Result};

pub const DEFAULT_LIMIT: usize = 5;

/// Picks the servers that are neither started nor searched.
pub type LeftOut = Option<fn(&Server) -> bool>;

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
    pub answer: Answer,
    /// The servers that could not be searched, by name.
    pub failures: Vec<(String, Error)>,
}

impl Client {
    /// Starts only servers whose list is not cached. It fails if no server can be searched.
    pub fn search(&self, search: &Search, observer: &mut dyn Observer) -> Result<Found> {
        self.search_without(search, None, observer)
    }

    /// The same, but for some servers. A program must always leave them out by the same rule.
    pub fn search_without(
        &self,
        search: &Search,
        left_out: LeftOut,
        observer: &mut dyn Observer,
    ) -> Result<Found> {
        if search.query.trim().is_empty() {
            let error =
                Error::usage("missing_argument", "a search needs words that say what the tool should do");
            return Err(error.suggest("mcall search rename a file"));
        }
        let path = search.target.is_none().then(|| Shortcut::path(&self.caller, left_out.is_some()));
        let kept =
            path.as_ref().filter(|_| !search.refresh).and_then(|path| Shortcut::follow(path, &self.caller));
        let (searcher, failures) = match kept {
            Some((kept, searcher)) => {
                kept.warnings.into_iter().for_each(|warning| observer.event(Event::Warning(warning)));
                (searcher, kept.failures)
            }
            None => gather(self, search, left_out, path.as_deref(), observer)?,
        };
        let likeness = self.likeness(&searcher, search.query, observer)?;
        Ok(Found { answer: searcher.search(search.query, &likeness, search.limit), failures })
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
