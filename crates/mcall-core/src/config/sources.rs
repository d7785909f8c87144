//! Which files a caller's config is made of.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::hosts::{HOSTS, Host};
use crate::{Caller, witness};

const CONFIG_VARIABLES: [&str; 4] = ["MCALL_CONFIG", "MCPSH_CONFIG", "MCP_CONFIG_PATH", "MCP_CONFIG"];

/// A file that may exist.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// `None` for a file that the caller named, whose host is told by its name and contents.
    pub host: Option<&'static Host>,
    /// The directory of a project file, whose entries need approval.
    pub project: Option<PathBuf>,
}

/// The only file to read, if `-c` or a variable names one.
pub fn named_file(caller: &Caller) -> Option<PathBuf> {
    let variable = |name: &&str| caller.environment.get(name).filter(|value| !value.is_empty());
    let path = caller.config.as_deref().or_else(|| CONFIG_VARIABLES.iter().find_map(variable))?;
    Some(absolute(Path::new(path), &caller.directory, caller))
}

/// The user's own file, which `add` writes.
pub fn own_file(caller: &Caller) -> PathBuf {
    caller.config_directory().join("servers.json")
}

/// `path` from the home directory if it starts with `~`, else from `base`.
pub fn absolute(path: &Path, base: &Path, caller: &Caller) -> PathBuf {
    match path.strip_prefix("~") {
        Ok(rest) => caller.home().join(rest),
        Err(_) => base.join(path),
    }
    .components()
    .collect()
}

/// A caller's directories. Those that cost a system call are found when first needed.
pub struct Places<'a> {
    pub caller: &'a Caller,
    home: PathBuf,
    config: PathBuf,
    applications: OnceCell<Vec<PathBuf>>,
    /// How many directories up the repository's root is.
    workspace: OnceCell<usize>,
}

impl<'a> Places<'a> {
    pub fn new(caller: &'a Caller) -> Self {
        let home = caller.home();
        let config =
            caller.environment.path("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), Into::into);
        Self { caller, home, config, applications: OnceCell::new(), workspace: OnceCell::new() }
    }

    /// The repository's root, or the working directory outside one.
    pub fn workspace(&self) -> &'a Path {
        let find = || self.ancestors().position(|root| witness::exists(&root.join(".git"))).unwrap_or(0);
        self.ancestors().nth(*self.workspace.get_or_init(find)).unwrap_or(&self.caller.directory)
    }

    /// The directories that a project's settings may be tied to, nearest first; `reaches` has the last word.
    pub fn ancestors(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.caller.directory.ancestors().filter(|directory| directory.is_absolute())
    }

    /// Whether an ancestor is part of the caller's project.
    pub fn reaches(&self, ancestor: &Path) -> bool {
        ancestor == self.caller.directory || ancestor.starts_with(self.workspace())
    }

    /// The project files that `wanted` accepts, in order of precedence.
    pub fn project_files(&self, wanted: impl Fn(&Path) -> bool) -> Vec<Source> {
        let mut sources = Vec::new();
        let mut path = PathBuf::new();
        for directory in self.ancestors() {
            for (host, place) in HOSTS.iter().flat_map(|host| host.project_places().map(move |at| (host, at)))
            {
                directory.clone_into(&mut path);
                path.extend(place.split('/'));
                if wanted(&path) && self.reaches(directory) {
                    sources.push(Source {
                        path: path.clone(),
                        host: Some(host),
                        project: Some(directory.into()),
                    });
                }
            }
        }
        sources
    }

    /// The user's files in order of precedence.
    pub fn user_files(&self) -> impl Iterator<Item = Source> {
        HOSTS.iter().flat_map(|host| {
            let paths = host.user_files.split_terminator(';').flat_map(|place| self.locate(place));
            paths.map(|path| Source { path, host: Some(host), project: None })
        })
    }

    /// The paths that a place in the table of hosts stands for.
    pub fn locate(&self, place: &str) -> Vec<PathBuf> {
        if let Some((first, second)) = place.split_once('|') {
            return Some(self.locate(first))
                .filter(|paths| !paths.is_empty())
                .unwrap_or_else(|| self.locate(second));
        }
        let (start, rest) = place.split_once('/').unwrap_or((place, ""));
        match start {
            "~" => vec![self.home.join(rest)],
            "CONFIG" => vec![self.config.join(rest)],
            "APP" => self.applications().iter().map(|folder| folder.join(rest)).collect(),
            variable => match self.caller.environment.text(&variable[1..]) {
                Some(base) => under(absolute(Path::new(base), &self.caller.directory, self.caller), rest),
                None => Vec::new(),
            },
        }
    }

    /// Every platform's folder counts on all of them: mcpsh reads the macOS one on Linux, and WSL can see Windows's.
    fn applications(&self) -> &[PathBuf] {
        self.applications.get_or_init(|| {
            let windows = self.caller.environment.path("APPDATA").map(Path::to_owned);
            let macos =
                Some(self.home.join("Library/Application Support")).filter(|folder| witness::exists(folder));
            let mut folders: Vec<_> = windows.into_iter().chain(macos).collect();
            folders.insert(
                if cfg!(any(windows, target_os = "macos")) { folders.len() } else { 0 },
                self.config.clone(),
            );
            folders
        })
    }
}

fn under(base: PathBuf, rest: &str) -> Vec<PathBuf> {
    if rest.contains('*') {
        let pattern = format!("{}/{rest}", glob::Pattern::escape(&base.to_string_lossy()));
        return witness::glob(&pattern);
    }
    vec![if rest.is_empty() { base } else { base.join(rest) }]
}
