//! Every verb and flag, once. The parser, the help and completion all read these tables.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    #[default]
    Overview,
    Tools,
    Describe,
    Schema,
    Call,
    Search,
    Grep,
    Resources,
    Read,
    Prompts,
    Prompt,
    Answer,
    Task,
    Listen,
    Batch,
    Serve,
    Servers,
    ConfigPath,
    Add,
    Remove,
    Enable,
    Disable,
    Trust,
    Auth,
    Logout,
    Ping,
    Doctor,
    Stats,
    Init,
    Daemon,
    Restart,
    Logs,
    Completions,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Config,
    Format,
    Json,
    Raw,
    Jq,
    Verbose,
    Session,
    ReadOnly,
    Help,
    Version,
    Skill,
    Stdio,
    Url,
    Header,
    Bearer,
    Timeout,
    Descriptions,
    Full,
    Refresh,
    Query,
    Limit,
    Server,
    Resources,
    Prompts,
    Read,
    Args,
    Output,
    MaxOutput,
    Stream,
    Retry,
    DryRun,
    NoValidate,
    Detach,
    Answer,
    Decline,
    Wait,
    Cancel,
    Resource,
    Jobs,
    FailFast,
    Env,
    Project,
    Yes,
    CallbackUrl,
    Finish,
    NoBrowser,
}

/// Whether a verb's first word is a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    NoServer,
    MaybeServer,
    Server,
}

pub struct VerbRow {
    pub verb: Verb,
    pub name: &'static str,
    /// What follows the name.
    pub usage: &'static str,
    pub about: &'static str,
    pub takes: Takes,
    /// How many words may follow the server, not counting a tool's arguments.
    pub words: (usize, usize),
    /// Beyond [`EVERYWHERE`] and, where it takes a server, [`WITH_SERVER`].
    pub flags: &'static [Flag],
}

pub struct FlagRow {
    pub flag: Flag,
    /// Separated by spaces; those past `|` are aliases, which the help leaves out.
    pub spellings: &'static str,
    /// The name of its value; empty for a switch.
    pub value: &'static str,
    pub about: &'static str,
}

use Flag as F;
use Takes::{MaybeServer, NoServer, Server};

pub const EVERYWHERE: &[Flag] =
    &[F::Config, F::Format, F::Json, F::Raw, F::Jq, F::Session, F::ReadOnly, F::Verbose, F::Help];
pub const WITH_SERVER: &[Flag] = &[F::Stdio, F::Url, F::Header, F::Bearer, F::Timeout];
const LISTING: &[Flag] = &[F::Descriptions, F::Full, F::Refresh];
const RESULT: &[Flag] = &[F::Output, F::MaxOutput, F::Stream, F::Answer];
pub const CALL: &[Flag] =
    &[F::Args, F::Output, F::MaxOutput, F::Stream, F::Retry, F::DryRun, F::NoValidate, F::Detach, F::Answer];
const MANY: usize = usize::MAX;

const fn verb(
    verb: Verb,
    name: &'static str,
    usage: &'static str,
    takes: Takes,
    words: (usize, usize),
    flags: &'static [Flag],
    about: &'static str,
) -> VerbRow {
    VerbRow { verb, name, usage, about, takes, words, flags }
}

#[rustfmt::skip]
pub const VERBS: &[VerbRow] = &[
    verb(Verb::Overview, "list", "[SERVER]", MaybeServer, (0, 0), LISTING, "A line per server with its tool names. The same as no arguments."),
    verb(Verb::Tools, "tools", "[SERVER]", MaybeServer, (0, 0), &[F::Descriptions, F::Full, F::Refresh, F::Query, F::Limit], "A signature and first sentence per tool."),
    verb(Verb::Describe, "info", "SERVER [TOOL]", Server, (0, 1), LISTING, "A tool's whole description, every parameter, and an example."),
    verb(Verb::Schema, "schema", "SERVER TOOL", Server, (1, 1), &[F::Refresh], "A tool's definition as JSON."),
    verb(Verb::Call, "call", "SERVER TOOL [ARGUMENTS...]", Server, (1, 1), CALL, "Call a tool, even one that takes no arguments."),
    verb(Verb::Search, "search", "WORDS...", NoServer, (1, MANY), &[F::Limit, F::Server, F::Descriptions, F::Full, F::Refresh], "The tools that best fit a need, across all servers."),
    verb(Verb::Grep, "grep", "GLOB", NoServer, (1, 1), LISTING, "Tools whose name matches, in any case. No wildcard means \"contains\"."),
    verb(Verb::Resources, "resources", "[SERVER]", MaybeServer, (0, 0), &[F::Query, F::Descriptions, F::Full, F::Refresh], "Resources and their templates."),
    verb(Verb::Read, "read", "SERVER URI", Server, (1, 1), RESULT, "Read a resource."),
    verb(Verb::Prompts, "prompts", "[SERVER]", MaybeServer, (0, 0), LISTING, "Prompts and their arguments."),
    verb(Verb::Prompt, "prompt", "SERVER NAME [ARGUMENTS...]", Server, (1, 1), &[F::Args, F::Output, F::MaxOutput, F::Stream, F::DryRun, F::NoValidate, F::Answer], "Get a prompt's messages."),
    verb(Verb::Answer, "answer", "ID [NAME=VALUE...]", NoServer, (1, 1), &[F::Decline, F::Cancel, F::Args, F::Output, F::MaxOutput, F::Stream, F::Answer], "Answer the question behind exit 6, and print the call's result."),
    verb(Verb::Task, "task", "SERVER ID", Server, (1, 1), &[F::Wait, F::Cancel, F::Output, F::MaxOutput, F::Stream, F::Answer], "Show a task that --detach left running."),
    verb(Verb::Listen, "listen", "SERVER", Server, (0, 0), &[F::Resource], "Print a server's notifications as NDJSON."),
    verb(Verb::Batch, "batch", "[SERVER [TOOL]]", MaybeServer, (0, 1), &[F::Jobs, F::FailFast, F::Retry, F::DryRun, F::NoValidate], "Make a call per line of NDJSON on standard input, and print a line for each."),
    verb(Verb::Serve, "serve", "", NoServer, (0, 0), &[F::Timeout], "Be an MCP server on stdio that offers all the others through three tools."),
    verb(Verb::Servers, "servers", "", NoServer, (0, 0), &[], "Every entry as JSON, with its source. Starts nothing and masks secrets."),
    verb(Verb::ConfigPath, "config-path", "", NoServer, (0, 0), &[F::Project], "The config files in use."),
    verb(Verb::Add, "add", "NAME [FLAGS] (URL | --stdio COMMAND [ARG...])", NoServer, (1, MANY), &[F::Stdio, F::Header, F::Bearer, F::Env, F::Project], "Add a server to mcall's own config file. All that follows COMMAND is the server's."),
    verb(Verb::Remove, "remove", "NAME", NoServer, (1, 1), &[F::Project], "Remove a server from mcall's own config file. One of yours, not a project's, is also logged out."),
    verb(Verb::Enable, "enable", "NAME", NoServer, (1, 1), &[], "Turn a server on."),
    verb(Verb::Disable, "disable", "NAME", NoServer, (1, 1), &[], "Turn a server off, without touching another program's file."),
    verb(Verb::Trust, "trust", "[NAME...]", NoServer, (0, MANY), &[F::Yes], "Show and approve this project's servers."),
    verb(Verb::Auth, "auth", "SERVER", Server, (0, 0), &[F::CallbackUrl, F::Finish, F::NoBrowser], "Log in to a remote server."),
    verb(Verb::Logout, "logout", "SERVER", Server, (0, 0), &[], "Forget a server's login."),
    verb(Verb::Ping, "ping", "SERVER", Server, (0, 0), &[], "Check that a server answers."),
    verb(Verb::Doctor, "doctor", "", NoServer, (0, 0), &[], "Check each config file, server, login and variable, and give the fix. Starts nothing."),
    verb(Verb::Stats, "stats", "[SERVER]", MaybeServer, (0, 0), &[F::Full, F::Refresh], "Estimated tokens, loaded natively and through mcall; with --full, for each tool."),
    verb(Verb::Init, "init", "", NoServer, (0, 0), &[F::Refresh], "Write mcp_tools.txt: every tool, its parameters and an example."),
    verb(Verb::Daemon, "daemon", "[status | stop]", NoServer, (0, 1), &[], "Run the daemon in the foreground, or show or stop the one that runs."),
    verb(Verb::Restart, "restart", "SERVER", Server, (0, 0), &[], "Replace a warm server with a new one."),
    verb(Verb::Logs, "logs", "SERVER", Server, (0, 0), &[], "The end of what a server printed on stderr."),
    verb(Verb::Completions, "completions", "bash | zsh | fish", NoServer, (1, 1), &[], "Print a shell's completion script."),
    verb(Verb::Help, "help", "[VERB]", NoServer, (0, 1), &[], "Explain a verb; `help all` explains every one."),
];

const fn flag(flag: Flag, spellings: &'static str, value: &'static str, about: &'static str) -> FlagRow {
    FlagRow { flag, spellings, value, about }
}

#[rustfmt::skip]
pub const FLAGS: &[FlagRow] = &[
    flag(F::Config, "-c --config | --configpath", "FILE", "Use only this config file"),
    flag(F::Format, "-f --format", "FORMAT", "text (default), json or raw"),
    flag(F::Json, "--json", "", "The same as -f json"),
    flag(F::Raw, "--raw", "", "The server's result, byte for byte"),
    flag(F::Jq, "--jq", "FILTER", "Filter the JSON output"),
    flag(F::Session, "--session", "NAME", "Use private server instances under this name"),
    flag(F::ReadOnly, "--read-only", "", "List and run only tools that are marked read-only"),
    flag(F::Verbose, "--verbose | -v", "", "Show connections, retries and the server's logs"),
    flag(F::Help, "-h --help", "", "Explain this step"),
    flag(F::Version, "--version | -V", "", "Print the version"),
    flag(F::Skill, "--skill", "", "Print the agent skill"),
    flag(F::Stdio, "--stdio", "COMMAND", "A server to start, in place of SERVER"),
    flag(F::Url, "| --url", "URL", "A URL in place of SERVER"),
    flag(F::Header, "-H --header", "'NAME: VALUE'", "A header for a URL; may be repeated"),
    flag(F::Bearer, "--bearer", "TOKEN", "A bearer token for a URL"),
    flag(F::Timeout, "--timeout", "TIME", "A hard limit, such as 30 or 10m; 0 is none"),
    flag(F::Descriptions, "-d | --with-descriptions", "", "More of each description"),
    flag(F::Full, "--full", "", "Whole definitions"),
    flag(F::Refresh, "--refresh", "", "Ask the servers, not the cache"),
    flag(F::Query, "--query", "WORDS", "Only what fits these words"),
    flag(F::Limit, "-n | --limit", "N", "How many results (5)"),
    flag(F::Server, "--server", "SERVER", "Only this server's tools"),
    flag(F::Resources, "| --resources", "", "List resources"),
    flag(F::Prompts, "| --prompts", "", "List prompts"),
    flag(F::Read, "| --read --read-uri", "URI", "Read a resource"),
    flag(F::Args, "--args | --params", "JSON", "The whole argument object"),
    flag(F::Output, "-o", "FILE", "Write the result's exact bytes; - is stdout"),
    flag(F::MaxOutput, "--max-output", "BYTES", "Print only the head, and the path of the whole"),
    flag(F::Stream, "--stream", "", "Print progress, logs and the result as NDJSON"),
    flag(F::Retry, "--retry", "", "Repeat after a time-out or a 5xx: the call may run twice"),
    flag(F::DryRun, "--dry-run", "", "Print the arguments as JSON and call nothing"),
    flag(F::NoValidate, "--no-validate", "", "Send arguments that the schema refuses"),
    flag(F::Detach, "--detach", "", "If the call becomes a task, print its id and return"),
    flag(F::Answer, "--answer", "JSON", "Answer the server's next question; may be repeated"),
    flag(F::Decline, "--decline", "", "Refuse to answer"),
    flag(F::Wait, "--wait", "", "Wait for the task's result"),
    flag(F::Cancel, "--cancel", "", "Cancel it"),
    flag(F::Resource, "--resource", "URI", "Also report this resource's changes; may be repeated"),
    flag(F::Jobs, "-j | --jobs", "N", "Run up to N calls at once"),
    flag(F::FailFast, "--fail-fast", "", "Stop at the first line that fails"),
    flag(F::Env, "-e | --env", "NAME[=VALUE]", "A variable for the server; may be repeated"),
    flag(F::Project, "--project", "", "Use the project's .mcall.json"),
    flag(F::Yes, "--yes | -y", "", "Approve without asking"),
    flag(F::CallbackUrl, "--callback-url", "URL", "Where the provider sends the browser"),
    flag(F::Finish, "--finish", "URL", "Finish with the address that the browser was sent to"),
    flag(F::NoBrowser, "--no-browser", "", "Print the address and open nothing"),
];

impl Verb {
    pub fn row(self) -> &'static VerbRow {
        VERBS.iter().find(|row| row.verb == self).expect("every verb has a row")
    }
}

impl VerbRow {
    pub fn named(name: &str) -> Option<&'static Self> {
        VERBS.iter().find(|row| row.name == name)
    }

    /// `mcall VERB WORDS`
    pub fn synopsis(&self) -> String {
        format!("mcall {} {}", self.name, self.usage).trim_end().to_owned()
    }

    /// Its own flags first.
    pub fn all_flags(&self) -> impl Iterator<Item = Flag> {
        let with_server = if self.takes == NoServer { &[] } else { WITH_SERVER };
        [self.flags, with_server, EVERYWHERE].into_iter().flatten().copied()
    }
}

impl Flag {
    pub fn row(self) -> &'static FlagRow {
        FLAGS.iter().find(|row| row.flag == self).expect("every flag has a row")
    }

    /// Its main long spelling, else its short one.
    pub fn name(self) -> &'static str {
        let row = self.row();
        row.shown().last().or_else(|| row.all_spellings().next()).expect("every flag has a spelling")
    }
}

impl FlagRow {
    pub fn spelt(spelling: &str) -> Option<&'static Self> {
        FLAGS.iter().find(|row| row.all_spellings().any(|known| known == spelling))
    }

    pub fn all_spellings(&self) -> impl Iterator<Item = &'static str> {
        self.spellings.split_ascii_whitespace().filter(|spelling| *spelling != "|")
    }

    pub fn shown(&self) -> impl Iterator<Item = &'static str> {
        self.spellings.split_ascii_whitespace().take_while(|spelling| *spelling != "|")
    }
}
