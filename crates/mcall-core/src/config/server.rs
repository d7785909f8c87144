//! A server as the user names it, and as it is once its entry has been resolved.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::policy::Policy;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Name(String),
    /// A URL on the command line, with the headers of `-H` and `--bearer`, not yet expanded.
    Url {
        url: String,
        headers: Vec<(String, String)>,
    },
    /// `--stdio 'COMMAND'`.
    Command(String),
    /// An entry as JSON text, given by a program.
    Entry(String),
}

/// An entry that is enabled and trusted, with its variables expanded. It holds secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct Server {
    /// The configured name, else a label for messages with no secret in it.
    pub name: String,
    /// The words that name this server in a suggested command: its name, a URL, or `--stdio` and a command.
    pub words: Vec<String>,
    /// Tried before `program` where an entry has both.
    pub remote: Option<Box<Remote>>,
    pub program: Option<Program>,
    pub policy: Policy,
    /// The entry's hard limit on a call; zero means none.
    pub timeout: Option<Duration>,
    pub startup_timeout: Duration,
    /// Whether the server is offered the caller's directory as its root.
    pub roots: bool,
    /// For the user's eyes, such as a variable that is unset under `MCP_STRICT_ENV=false`.
    pub warnings: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    /// The entry's `cwd`, absolute. Without one the server starts in the caller's directory.
    pub directory: Option<PathBuf>,
    /// What the entry sets through `env` and `envFile`; `None` removes a variable.
    pub env: Vec<(String, Option<String>)>,
    /// Globs for the secrets that the server may inherit.
    pub inherit: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Remote {
    /// A valid `http` or `https` URL.
    pub url: String,
    pub flavor: Flavor,
    /// Valid header names and values.
    pub headers: Vec<(String, String)>,
    pub headers_helper: Option<HeadersHelper>,
    pub oauth: OAuth,
    pub tls: Tls,
    /// `allowInsecureHttp`: headers and tokens may go over plain HTTP to a host that is not loopback.
    pub allow_insecure_http: bool,
}

/// The transport to try first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flavor {
    Http,
    Sse,
}

/// A shell command that prints headers as a JSON object.
#[derive(Clone, PartialEq, Serialize)]
pub struct HeadersHelper {
    pub command: String,
    /// The project's directory for a project's entry; without one it runs in the caller's.
    pub directory: Option<PathBuf>,
}

/// An entry's `oauth` object, whose keys are these names in camelCase.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct OAuth {
    /// `"oauth": false`.
    pub disabled: bool,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    /// `"grantType": "client_credentials"`: log in with no user.
    pub client_credentials: bool,
    /// A PEM key that signs the client's assertion, absolute.
    pub private_key_file: Option<PathBuf>,
    pub signing_algorithm: Option<String>,
    pub scopes: Vec<String>,
    /// Replaces the `resource` parameter; `"resource": false` gives an empty one, which is left out.
    pub resource: Option<String>,
    pub callback_url: Option<String>,
    pub callback_port: Option<u16>,
    pub auth_server_metadata_url: Option<String>,
    pub authorization_url: Option<String>,
    pub token_url: Option<String>,
}

/// PEM files, absolute: `caFile`, `clientCert` and `clientKey`.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Tls {
    pub ca_file: Option<PathBuf>,
    pub client_cert: Option<PathBuf>,
    /// Absent where the key is in `client_cert`.
    pub client_key: Option<PathBuf>,
}
