//! Decides whether a warm server is what a fresh start would give.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

use crate::caller::Environment;
use crate::config::Server;
use crate::system::process;
use crate::{Caller, network};

/// Variables that differ between commands and terminals without meaning anything to a server. `*` ends a prefix.
const VOLATILE: &str = "=* _ OLDPWD PWD SHLVL COLUMNS LINES TERM COLORTERM COLORFGBG TERM_PROGRAM* TERM_SESSION_ID \
    TMUX TMUX_PANE STY WINDOW WINDOWID GPG_TTY SSH_TTY SSH_CLIENT SSH_CONNECTION XDG_SESSION_ID XDG_VTNR \
    XDG_ACTIVATION_TOKEN DESKTOP_STARTUP_ID INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID SECURITYSESSIONID \
    ITERM_* KITTY_* WEZTERM_* ALACRITTY_* KONSOLE_* GNOME_TERMINAL_* ZELLIJ* WT_SESSION VSCODE_* STARSHIP_* ATUIN_* \
    MCFLY_* P9K_* _P9K_* PS1 PS2 PROMPT PROMPT_COMMAND LAST_EXIT_CODE CMD_DURATION_MS PYTEST_CURRENT_TEST \
    PARALLEL_SEQ PARALLEL_JOBSLOT PARALLEL_PID NO_COLOR MCALL_CONFIG MCALL_GATEWAY MCALL_SEARCH_MODEL \
    MCPSH_CONFIG MCP_CONFIG MCP_CONFIG_PATH";

static VOLATILE_PATTERNS: LazyLock<Vec<&[u8]>> =
    LazyLock::new(|| VOLATILE.split_whitespace().map(str::as_bytes).collect());

pub struct Key {
    server: Rc<Server>,
    session: Option<String>,
    /// With the directory's identity, for one that was deleted and made again.
    directory: Option<(PathBuf, Option<(u64, u64)>)>,
    /// Sorted.
    environment: Environment,
    umask: Option<u32>,
}

impl Key {
    pub fn new(server: &Rc<Server>, caller: &Caller) -> Self {
        let helper = server.remote.as_ref().and_then(|remote| remote.headers_helper.as_ref());
        let of_program = server.program.as_ref().map(|program| program.environment(&caller.environment).0);
        let environment = of_program.as_ref().filter(|_| helper.is_none()).unwrap_or(&caller.environment);
        let runs_something = of_program.is_some() || helper.is_some();
        let matters = |name: &OsStr| match runs_something {
            true => !is_volatile(name.as_encoded_bytes()),
            false => network::VARIABLES.iter().any(|variable| name == *variable),
        };
        let mut variables: Vec<_> = environment.iter().filter(|(name, _)| matters(name)).collect();
        variables.sort_unstable();

        let fixed = match (&server.program, helper) {
            _ if server.roots => None,
            (Some(program), _) => program.directory.as_ref(),
            (None, helper) => helper.and_then(|helper| helper.directory.as_ref()),
        };
        let follows_caller = caller.session.is_none() && (runs_something || server.roots);
        let directory = fixed.or(follows_caller.then_some(&caller.directory));
        Self {
            server: Rc::clone(server),
            session: caller.session.clone(),
            directory: directory.map(|path| (path.clone(), process::directory_identity(path))),
            environment: variables.into_iter().collect(),
            umask: caller.umask.filter(|_| runs_something),
        }
    }

    /// Whether the same caller would get this key again.
    pub fn still_fits(&self, server: &Server) -> bool {
        (&self.server.name, &self.server.words) == (&server.name, &server.words)
            && self.same_entry(server)
            && self
                .directory
                .as_ref()
                .is_none_or(|(path, identity)| process::directory_identity(path) == *identity)
    }

    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// Whether the user would call both by one name.
    pub fn is_sibling(&self, other: &Self) -> bool {
        self.server.name == other.server.name
            && self.server.words == other.server.words
            && self.session == other.session
    }

    pub fn matches(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.is_sibling(other)
                && self.same_entry(&other.server)
                && self.directory == other.directory
                && self.environment == other.environment
                && self.umask == other.umask)
    }

    fn same_entry(&self, other: &Server) -> bool {
        let one = &self.server;
        one.program == other.program && one.remote == other.remote && one.roots == other.roots
    }

    /// Why a sibling does not match, with no variable's value.
    pub fn difference(&self, warm: &Self) -> String {
        if self.umask != warm.umask {
            return "the umask differs".into();
        }
        if !self.same_entry(&warm.server) {
            return "its entry, or a variable in it, has changed".into();
        }
        if let Some((directory, _)) = warm.directory.as_ref().filter(|_| self.directory != warm.directory) {
            return format!(
                "the first runs in another directory, {} (--session NAME keeps one)",
                directory.display()
            );
        }
        let (ours, theirs): (BTreeSet<_>, BTreeSet<_>) =
            (self.environment.iter().collect(), warm.environment.iter().collect());
        let names: BTreeSet<_> =
            ours.symmetric_difference(&theirs).map(|(name, _)| name.to_string_lossy()).collect();
        format!("the environment differs in {}", names.into_iter().take(5).collect::<Vec<_>>().join(", "))
    }
}

fn is_volatile(name: &[u8]) -> bool {
    let mut candidates = VOLATILE_PATTERNS.iter().filter(|pattern| pattern.first() == name.first());
    candidates
        .any(|pattern| pattern.strip_suffix(b"*").map_or(*pattern == name, |stem| name.starts_with(stem)))
}
