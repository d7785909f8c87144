//! An entry in the one form that all dialects are read into. Its texts still hold their variables.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::policy::Policy;
use super::server::Flavor;
use super::variables::{Input, Syntax};

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub line: usize,
    /// The entry as it was written, which an approval is tied to.
    pub json: String,
    pub syntax: Syntax,
    /// The file's inputs that the entry uses.
    pub inputs: Vec<Input>,
    pub disabled: bool,
    /// Its host runs it in a sandbox, which mcall does not.
    pub confined: bool,
    /// `Err` says why the entry is broken.
    pub settings: Result<Settings, String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    pub remote: Option<Box<RemoteSettings>>,
    pub command: Option<String>,
    /// Whether `command` may hold its own arguments.
    pub is_command_line: bool,
    pub args: Vec<String>,
    pub cwd: Option<String>,
    pub env: Vec<(String, Option<String>)>,
    pub env_files: Vec<String>,
    pub inherit: Vec<String>,
    pub policy: Policy,
    pub roots: bool,
    pub timeout: Option<Duration>,
    pub startup_timeout: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub struct RemoteSettings {
    pub url: String,
    pub flavor: Flavor,
    pub headers: Vec<(String, String)>,
    /// Header names with the variables that hold their values; one that is unset is left out.
    pub optional_headers: Vec<(String, String)>,
    pub headers_helper: Option<String>,
    pub oauth: OAuthSettings,
    pub ca_file: Option<String>,
    pub client_cert: Option<String>,
    pub client_key: Option<String>,
    pub allow_insecure_http: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OAuthSettings {
    pub disabled: bool,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub client_credentials: bool,
    pub private_key_file: Option<String>,
    pub signing_algorithm: Option<String>,
    pub scopes: Vec<String>,
    pub resource: Option<String>,
    pub callback_url: Option<String>,
    pub callback_port: Option<String>,
    pub auth_server_metadata_url: Option<String>,
    pub authorization_url: Option<String>,
    pub token_url: Option<String>,
}
