//! The programs whose config files are read. A new one is a row.

use std::path::{Path, PathBuf};

use super::variables::Syntax;

/// Lists are separated by `;`, since a table of slices costs every start a relocation for each item.
pub struct Host {
    pub name: &'static str,
    /// Each starts at `~`, at `APP` (the platform's folder for applications), at `CONFIG` (XDG's), or at a
    /// variable. `A|B` is the second only if the first one's variable is unset.
    pub user_files: &'static str,
    pub project_files: &'static str,
    /// Where the entries are, tried in order; empty is an array at the root.
    pub roots: &'static str,
    pub syntax: Syntax,
    traits: u16,
}

/// `timeout` is in milliseconds.
pub const MILLISECONDS: u16 = 1;
/// A file may be a map of servers with no root key.
pub const BARE: u16 = 1 << 1;
/// An untyped URL that ends in `/sse` is SSE.
pub const UNTYPED_SSE: u16 = 1 << 2;
/// `tools` is an allow-list.
pub const TOOLS_ALLOW: u16 = 1 << 3;
/// Entries have no way to name a secret, so they inherit all.
pub const INHERITS_ALL: u16 = 1 << 4;
/// Servers start in the directory of the file.
pub const STARTS_BESIDE_FILE: u16 = 1 << 5;
/// An entry with nothing to start is one of the host's own extensions.
pub const EXTENSIONS: u16 = 1 << 6;
/// A top-level `tools` map switches off `SERVER_TOOL` globs.
pub const TOOLS_MAP: u16 = 1 << 7;
/// Claude Code's lists of disabled servers apply.
pub const CLAUDE_SWITCHES: u16 = 1 << 8;
/// Gemini CLI's lists of disabled servers apply.
pub const GEMINI_SWITCHES: u16 = 1 << 9;
/// A project's file is merged into the user's key by key, so it can limit the user's servers.
pub const LAYERED: u16 = 1 << 10;

const USUAL: Host = Host {
    name: "",
    user_files: "",
    project_files: "",
    roots: "mcpServers",
    syntax: Syntax::Braces,
    traits: 0,
};

/// In order of precedence: ours, the tools that mcall replaces, then editors and agents.
pub static HOSTS: [Host; 23] = [
    Host { name: "mcall", user_files: "CONFIG/mcall/servers.json", project_files: ".mcall.json", ..USUAL },
    Host { name: "mcpsh", user_files: "~/.mcpsh/mcp_config.json", ..USUAL },
    Host {
        name: "mcp-cli",
        user_files: "~/.mcp_servers.json;~/.config/mcp/mcp_servers.json",
        project_files: "mcp_servers.json",
        ..USUAL
    },
    Host { name: "mcp", user_files: "~/.config/mcp/servers.json", roots: "", traits: INHERITS_ALL, ..USUAL },
    Host {
        name: "Claude Code",
        user_files: "$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json",
        traits: MILLISECONDS | CLAUDE_SWITCHES,
        ..USUAL
    },
    // Copilot CLI reads this file too.
    Host {
        name: "Claude Code",
        project_files: ".mcp.json",
        traits: MILLISECONDS | CLAUDE_SWITCHES | BARE | TOOLS_ALLOW,
        ..USUAL
    },
    Host {
        name: "Claude Desktop",
        user_files: "APP/Claude/claude_desktop_config.json;\
                     $LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host {
        name: "Cursor",
        user_files: "~/.cursor/mcp.json",
        project_files: ".cursor/mcp.json",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host { name: "cli-mcp", project_files: "mcp.json", traits: BARE, ..USUAL },
    Host {
        name: "VS Code",
        user_files: "APP/Code/User/mcp.json;APP/Code - Insiders/User/mcp.json",
        project_files: ".vscode/mcp.json",
        roots: "servers",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host {
        name: "Codex",
        user_files: "$CODEX_HOME/config.toml|~/.codex/config.toml",
        project_files: ".codex/config.toml",
        roots: "mcp_servers",
        syntax: Syntax::Prefixed,
        traits: LAYERED,
    },
    Host {
        name: "Gemini CLI",
        user_files: "~/.gemini/settings.json",
        project_files: ".gemini/settings.json",
        syntax: Syntax::Bare,
        traits: MILLISECONDS | UNTYPED_SSE | GEMINI_SWITCHES,
        ..USUAL
    },
    Host {
        name: "Windsurf",
        user_files: "~/.codeium/windsurf/mcp_config.json",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host {
        name: "Zed",
        user_files: "CONFIG/zed/settings.json;$APPDATA/Zed/settings.json",
        project_files: ".zed/settings.json",
        roots: "context_servers",
        syntax: Syntax::Prefixed,
        traits: EXTENSIONS,
    },
    Host {
        name: "OpenCode",
        user_files: "$OPENCODE_CONFIG;CONFIG/opencode/opencode.jsonc;CONFIG/opencode/opencode.json",
        project_files: "opencode.jsonc;opencode.json;.opencode/opencode.jsonc;.opencode/opencode.json",
        roots: "mcp.servers;mcp",
        syntax: Syntax::NoDollar,
        traits: MILLISECONDS | TOOLS_MAP | LAYERED,
    },
    Host {
        name: "VS Code",
        user_files: "APP/Code/User/settings.json;APP/Code - Insiders/User/settings.json",
        project_files: ".vscode/settings.json",
        roots: "mcp.servers",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host {
        name: "Cline",
        user_files: "APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json;\
                     ~/.cline/data/settings/cline_mcp_settings.json",
        syntax: Syntax::Prefixed,
        traits: UNTYPED_SSE,
        ..USUAL
    },
    Host {
        name: "Roo",
        user_files: "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        project_files: ".roo/mcp.json",
        syntax: Syntax::Prefixed,
        ..USUAL
    },
    Host {
        name: "Kiro",
        user_files: "~/.kiro/settings/mcp.json",
        project_files: ".kiro/settings/mcp.json",
        ..USUAL
    },
    Host {
        name: "Amazon Q",
        user_files: "~/.aws/amazonq/mcp.json",
        project_files: ".amazonq/mcp.json",
        syntax: Syntax::Prefixed,
        traits: MILLISECONDS,
        ..USUAL
    },
    Host {
        name: "Copilot CLI",
        user_files: "$COPILOT_HOME/mcp-config.json|~/.copilot/mcp-config.json",
        project_files: ".github/mcp.json",
        traits: MILLISECONDS | BARE | TOOLS_ALLOW,
        ..USUAL
    },
    Host {
        name: "Goose",
        user_files: "CONFIG/goose/config.yaml;$APPDATA/Block/goose/config/config.yaml",
        roots: "extensions",
        traits: EXTENSIONS,
        ..USUAL
    },
    Host {
        name: "mcporter",
        user_files: "$MCPORTER_CONFIG;~/.mcporter/mcporter.json;~/.mcporter/mcporter.jsonc",
        project_files: "config/mcporter.json",
        syntax: Syntax::PowerShell,
        traits: STARTS_BESIDE_FILE,
        ..USUAL
    },
];

pub fn own() -> &'static Host {
    &HOSTS[0]
}

pub fn claude_user() -> &'static Host {
    &HOSTS[4]
}

/// The hosts that have a file of this name, the one whose path is most like it first.
pub fn with_file_name(path: &Path) -> Vec<&'static Host> {
    let mut hosts: Vec<_> = HOSTS.iter().filter(|host| host.likeness(path).0 > 0).collect();
    hosts.sort_by_cached_key(|host| std::cmp::Reverse(host.likeness(path)));
    hosts
}

impl Host {
    pub fn has(&self, quality: u16) -> bool {
        self.traits & quality != 0
    }

    pub fn row(&'static self) -> usize {
        HOSTS.iter().position(|host| std::ptr::eq(host, self)).expect("every host is in the table")
    }

    pub fn is_own(&self) -> bool {
        std::ptr::eq(self, own())
    }

    pub fn project_places(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.project_files.split_terminator(';')
    }

    /// The project that `path` would belong to as one of this host's project files.
    pub fn project_of(&self, path: &Path) -> Option<PathBuf> {
        let depths = self.project_places().filter(|place| path.ends_with(place));
        path.ancestors().nth(depths.map(|place| place.split('/').count()).max()?).map(Path::to_owned)
    }

    /// How many parts `path` shares with the end of one of this host's, and whether that is the whole of it.
    pub fn likeness(&self, path: &Path) -> (usize, bool) {
        let places = self.user_files.split_terminator([';', '|']).chain(self.project_places());
        let likeness = |place: &str| {
            let shared = place
                .rsplit('/')
                .zip(path.iter().rev())
                .take_while(|(a, b)| b.eq_ignore_ascii_case(a))
                .count();
            (shared, shared == place.split('/').count())
        };
        places.map(likeness).max().unwrap_or_default()
    }
}
