//! Reads one entry. Every host's spelling of a key is taken from any host, but where meanings differ.

use super::definition::{Definition, OAuthSettings, RemoteSettings, Settings};
use super::fields::{self, Fields, Read};
use super::hosts::{self, Host};
use super::limits::ServerLimits;
use super::policy::Policy;
use super::server::Flavor;
use super::variables::Input;
use crate::json::{self, Members};
use crate::text;

const COMMAND: &str = "command cmd executable";
const URL: &str = "httpUrl url serverUrl server_url baseUrl base_url uri";
const TYPE: &str = "type transport transportType";
const ALLOWED: &str = "allowedTools allowed_tools available_tools";
const DENIED: &str = "disabledTools disabled_tools excludeTools blockedTools";
const READ_ONLY: &str = "readOnly read_only";

pub struct Dialect {
    pub host: &'static Host,
    pub milliseconds: bool,
    /// The file's `inputs`.
    pub inputs: Vec<Input>,
}

/// Whether a value that stands under no root key is meant as a server.
pub fn is_server(value: &str) -> bool {
    let fields = Fields(Members::of(value));
    fields.find(COMMAND).or(fields.find(URL)).is_some()
}

impl Dialect {
    pub fn of(host: &'static Host) -> Self {
        Self { host, milliseconds: host.has(hosts::MILLISECONDS), inputs: Vec::new() }
    }

    /// Whether only the host itself can start this entry.
    pub fn is_internal(&self, value: &str) -> bool {
        if !self.host.has(hosts::EXTENSIONS) || !value.starts_with('{') || is_server(value) {
            return false;
        }
        let fields = Fields(Members::of(value));
        match fields.0.string("type") {
            Some(kind) => transport(&kind).is_err(),
            None => fields.find("args env headers").is_none(),
        }
    }

    pub fn read(&self, value: &str, line: usize) -> Definition {
        let fields = Fields(Members::of(value));
        let disabled = is_disabled(&fields);
        let settings = if !value.starts_with('{') {
            Err("it must be an object with a \"command\" or a \"url\"".into())
        } else if json::too_deep(value) {
            Err(format!("it nests deeper than the limit of {}", json::MAX_DEPTH))
        } else {
            disabled.clone().and_then(|_| self.settings(&fields))
        };
        Definition {
            line,
            json: value.to_owned(),
            syntax: self.host.syntax,
            inputs: self.inputs.iter().filter(|input| value.contains(&input.id)).cloned().collect(),
            disabled: disabled.unwrap_or(false),
            confined: fields.switch("sandboxEnabled").map_or(true, |confined| confined == Some(true)),
            settings,
        }
    }

    /// What the entry switches off, if anything.
    pub fn limits(&self, value: &str, line: usize) -> Option<ServerLimits> {
        let fields = Fields(Members::of(value));
        let policy =
            is_disabled(&fields).and_then(|is_off| (!is_off).then(|| self.policy(&fields)).transpose());
        (policy != Ok(Some(Policy::default()))).then(|| ServerLimits {
            line,
            defines_server: is_server(value),
            policy,
        })
    }

    fn settings(&self, fields: &Fields) -> Read<Settings> {
        if self.host.is_own() {
            check_limits_are_spelled(fields)?;
        }
        let kind = fields.text(TYPE)?.map(|kind| transport(&kind)).transpose()?;
        let mut settings = program(fields)?;
        if kind != Some(Transport::Stdio) {
            settings.remote =
                fields.text(URL)?.map(|url| self.remote(fields, url, kind).map(Box::new)).transpose()?;
        }
        match (kind, &settings.command, &settings.remote) {
            (None, None, None) => return Err("it has neither a \"command\" nor a \"url\"".into()),
            (Some(Transport::Stdio), None, _) => return Err("it has no \"command\"".into()),
            (Some(Transport::Remote(_)), _, None) => return Err("it has no \"url\"".into()),
            _ => {}
        }
        Ok(Settings {
            inherit: self.inherited(fields)?,
            policy: self.policy(fields)?,
            roots: fields.0.get("roots").and_then(fields::switch).unwrap_or(false),
            timeout: match fields.duration("tool_timeout_sec", false)? {
                None => fields.duration("timeout", self.milliseconds)?,
                seconds => seconds,
            },
            startup_timeout: (fields.duration("startupTimeout startup_timeout_sec", false)?)
                .or(fields.duration("startup_timeout_ms", true)?),
            ..settings
        })
    }

    fn remote(&self, fields: &Fields, url: String, kind: Option<Transport>) -> Read<RemoteSettings> {
        let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let is_sse = self.host.has(hosts::UNTYPED_SSE) && path.ends_with("/sse");
        let flavor = match kind {
            _ if fields.find("httpUrl").is_some() => Flavor::Http,
            Some(Transport::Remote(flavor)) => flavor,
            _ if is_sse => Flavor::Sse,
            _ => Flavor::Http,
        };
        let present = |keys| -> Read<Vec<_>> {
            Ok(fields.map(keys)?.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
        };
        let variable = fields.text("bearer_token_env_var bearerTokenEnv bearer_token_env")?;
        let token =
            variable.map(|name| format!("${{env:{name}}}")).or(fields.text("bearerToken bearer_token")?);
        let mut headers = present("headers http_headers")?;
        headers.extend(token.map(|token| ("Authorization".into(), format!("Bearer {token}"))));
        Ok(RemoteSettings {
            url,
            flavor,
            headers,
            optional_headers: present("env_http_headers")?,
            headers_helper: fields.text("headersHelper")?,
            oauth: oauth(fields)?,
            ca_file: fields.text("caFile")?,
            client_cert: fields.text("clientCert")?,
            client_key: fields.text("clientKey")?,
            allow_insecure_http: fields.switch("allowInsecureHttp")?.unwrap_or(false),
        })
    }

    fn inherited(&self, fields: &Fields) -> Read<Vec<String>> {
        let mut names = match fields.switch("inheritEnv") {
            Ok(all) if all.unwrap_or(self.host.has(hosts::INHERITS_ALL)) => vec!["*".into()],
            Ok(_) => Vec::new(),
            Err(_) => lists(fields, "inheritEnv")?,
        };
        names.extend(lists(fields, "env_keys")?);
        let name = |item| json::string(item).or_else(|| Members::of(item).string("name"));
        names.extend(fields.0.items("env_vars").into_iter().filter_map(name).map(String::from));
        Ok(names)
    }

    fn policy(&self, fields: &Fields) -> Read<Policy> {
        Ok(Policy {
            allowed: self.allowed(fields)?,
            denied: lists(fields, DENIED)?,
            read_only: fields.switch(READ_ONLY)?.unwrap_or(false),
            limits: Vec::new(),
        })
    }

    /// Hosts disagree on an empty list: in some it allows every tool, in others none.
    fn allowed(&self, fields: &Fields) -> Read<Option<Vec<String>>> {
        let everything_if_empty = fields.list(ALLOWED)?.filter(|globs| !globs.is_empty());
        let tools = self.host.has(hosts::TOOLS_ALLOW).then(|| fields.list("tools").ok()?).flatten();
        Ok(everything_if_empty.or(fields.list("enabled_tools includeTools")?).or(tools))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Transport {
    Stdio,
    Remote(Flavor),
}

fn transport(kind: &str) -> Read<Transport> {
    match text::fold_name(kind).as_str() {
        "stdio" | "local" => Ok(Transport::Stdio),
        "http" | "streamablehttp" | "remote" => Ok(Transport::Remote(Flavor::Http)),
        "sse" => Ok(Transport::Remote(Flavor::Sse)),
        _ => Err(format!("its type is {:?}, not stdio, http or sse", text::clip(kind, 20))),
    }
}

/// Other unknown keys are ignored, but a slip in one of these would leave on what the user meant to switch off.
fn check_limits_are_spelled(fields: &Fields) -> Read<()> {
    const SHORTEST: usize = "disable".len();
    let limits = || {
        [ALLOWED, DENIED, READ_ONLY, "disabled enabled enabled_tools includeTools"]
            .into_iter()
            .flat_map(|keys| keys.split(' '))
    };
    for (key, _) in fields.0.0.iter().filter(|(key, _)| key.len() >= SHORTEST && key != "command") {
        let is_slip_for = |limit: &&str| {
            let slips = if limit.len() > 10 { 2 } else { 1 };
            key.len().abs_diff(limit.len()) <= slips
                && strsim::osa_distance(&key.to_lowercase(), &limit.to_lowercase()) <= slips
        };
        if !limits().any(|limit| limit.eq_ignore_ascii_case(key))
            && let Some(limit) = limits().find(is_slip_for)
        {
            return Err(format!("it has the unknown key {key:?}; did you mean {limit:?}?"));
        }
    }
    Ok(())
}

fn is_disabled(fields: &Fields) -> Read<bool> {
    Ok(fields.switch("disabled")? == Some(true) || fields.switch("enabled")? == Some(false))
}

fn lists(fields: &Fields, keys: &str) -> Read<Vec<String>> {
    keys.split(' ').try_fold(Vec::new(), |all, key| Ok([all, fields.list(key)?.unwrap_or_default()].concat()))
}

/// The command is a string, an array with its arguments, or an object with `path`, `args` and `env`.
fn program(fields: &Fields) -> Read<Settings> {
    let nested = fields.object("command");
    let (inner, key) = if nested.0.0.is_empty() { (fields, COMMAND) } else { (&nested, "path") };
    let is_string = |keys| inner.find(keys).is_some_and(|(_, value)| value.starts_with('"'));
    let mut args = lists(inner, "args")?;
    if is_string("args") {
        args = shell_words::split(&args[0]).map_err(|_| "\"args\" has a quote that is not closed")?;
    }
    let mut words = inner.list(key)?.unwrap_or_default().into_iter();
    Ok(Settings {
        command: words.next().filter(|command| !command.trim().is_empty()),
        is_command_line: is_string(key) && args.is_empty(),
        args: words.chain(args).collect(),
        cwd: fields.text("cwd")?,
        env: inner.map("env environment envs")?,
        env_files: lists(fields, "envFile")?.into_iter().filter(|path| !path.is_empty()).collect(),
        ..Settings::default()
    })
}

fn oauth(entry: &Fields) -> Read<OAuthSettings> {
    let oauth = entry.object("oauth auth");
    let either = |inner, outer| -> Read<_> { Ok(oauth.text(inner)?.or(entry.text(outer)?)) };
    let scopes = oauth.list("scopes scope")?.or(entry.list("scopes")?).unwrap_or_default();
    let grant = either("grantType grant_type", "oauthGrantType")?;
    Ok(OAuthSettings {
        disabled: entry.0.get("oauth") == Some("false") || oauth.switch("enabled")? == Some(false),
        client_id: either("clientId client_id CLIENT_ID", "oauthClientId")?,
        client_secret: oauth.text("clientSecret client_secret CLIENT_SECRET")?,
        client_metadata_url: oauth.text("clientMetadataUrl")?,
        client_credentials: grant.as_deref() == Some("client_credentials"),
        private_key_file: oauth.text("privateKeyFile")?,
        signing_algorithm: oauth.text("signingAlgorithm")?,
        scopes,
        resource: match oauth.0.get("resource") {
            Some("false") => Some(String::new()),
            _ => either("resource", "oauth_resource")?,
        },
        callback_url: either("callbackUrl redirectUri", "oauthRedirectUrl oauth_redirect_url")?,
        callback_port: oauth.text("callbackPort callback_port")?,
        auth_server_metadata_url: oauth.text("authServerMetadataUrl")?,
        authorization_url: oauth.text("authorizationUrl")?,
        token_url: oauth.text("tokenUrl")?,
    })
}
