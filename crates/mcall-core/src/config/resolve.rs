//! From a definition to a server: variables are expanded, paths made absolute, and values checked.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checks::{checked_url, invalid, set_header, split_command};
use super::definition::{Definition, OAuthSettings, RemoteSettings, Settings};
use super::policy::Policy;
use super::server::{HeadersHelper, OAuth, Program, Remote, Server, Tls};
use super::sources::{Places, absolute};
use super::variables::Expander;
use super::{document, dotenv};
use crate::{Result, caller, storage, witness};

pub const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);

/// The directories that give an entry's paths their meaning. Each is the caller's where it is `None`.
pub struct Origin<'a> {
    pub places: &'a Places<'a>,
    /// Where the entry's file is: `${file:PATH}` starts here.
    pub folder: Option<&'a Path>,
    /// `${workspaceFolder}`.
    pub workspace: Option<&'a Path>,
    /// Where the server starts if the entry has no `cwd`.
    pub start: Option<&'a Path>,
    /// Where `cwd`, `envFile` and certificates' paths start.
    pub base: Option<&'a Path>,
}

impl<'a> Origin<'a> {
    pub fn none(places: &'a Places<'a>) -> Self {
        Self { places, folder: None, workspace: None, start: None, base: None }
    }

    pub fn path(&self, path: &str, base: Option<&Path>) -> PathBuf {
        let caller = self.places.caller;
        absolute(Path::new(path), base.unwrap_or(&caller.directory), caller)
    }

    /// A command as it is to be started: `~` is the home directory, and `mcall` need not be on the PATH.
    pub fn executable(&self, command: String) -> Result<String> {
        if command.starts_with("~/") {
            return Ok(self.path(&command, None).to_string_lossy().into_owned());
        }
        let is_on_path = || {
            let path = self.places.caller.environment.get("PATH").unwrap_or_default();
            let file = format!("mcall{}", std::env::consts::EXE_SUFFIX);
            std::env::split_paths(path)
                .any(|directory| directory.is_absolute() && witness::tried(&directory.join(&file)).is_file())
        };
        if command == "mcall" && !is_on_path() { own_executable() } else { Ok(command) }
    }
}

pub fn own_executable() -> Result<String> {
    let path =
        caller::executable().map_err(|error| storage::file_error("find", Path::new("mcall"), &error))?;
    Ok(path.to_string_lossy().into_owned())
}

pub fn server(name: &str, definition: &Definition, origin: &Origin) -> Result<Server> {
    let settings = definition.settings.as_ref().map_err(|cause| invalid(cause))?;
    let mut resolver =
        Resolver { origin, expander: Expander::new(origin, definition.syntax, &definition.inputs) };
    resolver.environment(settings)?;
    let remote = settings.remote.as_ref().map(|remote| resolver.remote(remote).map(Box::new)).transpose()?;
    let program = settings.command.as_ref().map(|command| resolver.program(command, settings)).transpose()?;
    Ok(Server {
        name: name.to_owned(),
        words: vec![name.to_owned()],
        remote,
        program,
        policy: Policy {
            read_only: settings.policy.read_only || origin.places.caller.read_only,
            ..settings.policy.clone()
        },
        timeout: settings.timeout,
        startup_timeout: settings.startup_timeout.unwrap_or(STARTUP_TIMEOUT),
        roots: settings.roots,
        warnings: resolver
            .expander
            .warnings
            .iter()
            .map(|warning| format!("server {name:?}: {warning}"))
            .collect(),
    })
}

struct Resolver<'a> {
    origin: &'a Origin<'a>,
    expander: Expander<'a>,
}

impl Resolver<'_> {
    /// Comes first, since the rest of the entry may use what it sets. `env` beats `envFile`.
    fn environment(&mut self, settings: &Settings) -> Result<()> {
        for file in &settings.env_files {
            let path = self.path(file)?;
            let pairs = dotenv::parse(&document::read(&path)?)
                .map_err(|(line, cause)| document::invalid(&path, Some(line), cause))?;
            self.expander.own.extend(pairs.into_iter().map(|(name, value)| (name, Some(value))));
        }
        for (name, value) in &settings.env {
            let value =
                value.as_deref().map(|value| self.expander.expand_setting(name, value)).transpose()?;
            self.expander.own.push((name.clone(), value));
        }
        Ok(())
    }

    fn program(&mut self, command: &str, settings: &Settings) -> Result<Program> {
        let directory = self.optional_path(&settings.cwd)?.or_else(|| self.origin.start.map(Path::to_owned));
        let mut words = vec![command.to_owned()];
        if settings.is_command_line && command.contains(char::is_whitespace) {
            let whole = self.expander.expand(command)?;
            let whole = self.origin.executable(whole)?;
            // Split before expanding, so that a variable's value stays one word.
            words = split_command(
                command,
                &whole,
                directory.as_deref().unwrap_or(&self.origin.places.caller.directory),
            )?;
        }
        let command = self.origin.executable(self.expander.expand(&words[0])?)?;
        let args = words[1..].iter().chain(&settings.args).map(|word| self.expander.expand_argument(word));
        let args = args.collect::<Result<Vec<_>>>()?;
        let env = last_of_each(std::mem::take(&mut self.expander.own));
        if let Some((name, _)) = env.iter().find(|(name, value)| !is_variable(name, value.as_deref())) {
            let name = name.split('=').next().unwrap_or_default();
            return Err(invalid(&format!(
                "{name:?} in \"env\" has an empty name, an = in its name, or a NUL"
            )));
        }
        Ok(Program { command, args, directory, env, inherit: settings.inherit.clone() })
    }

    fn remote(&mut self, remote: &RemoteSettings) -> Result<Remote> {
        let mut headers = Vec::new();
        for (name, value) in &remote.headers {
            set_header(&mut headers, name, &self.expander.expand_header(name, value)?)?;
        }
        for (name, variable) in &remote.optional_headers {
            if let Some(value) = self.origin.places.caller.environment.text(variable) {
                set_header(&mut headers, name, value)?;
            }
        }
        // Its shell expands the helper's variables, which keeps their values from being run.
        let helper = |command| HeadersHelper { command, directory: self.origin.start.map(Path::to_owned) };
        Ok(Remote {
            headers_helper: remote.headers_helper.clone().map(helper),
            url: checked_url(&self.expander.expand(&remote.url)?)?,
            flavor: remote.flavor,
            headers,
            oauth: self.oauth(&remote.oauth)?,
            tls: Tls {
                ca_file: self.optional_path(&remote.ca_file)?,
                client_cert: self.optional_path(&remote.client_cert)?,
                client_key: self.optional_path(&remote.client_key)?,
            },
            allow_insecure_http: remote.allow_insecure_http,
        })
    }

    fn oauth(&mut self, oauth: &OAuthSettings) -> Result<OAuth> {
        let port = self.optional(&oauth.callback_port)?.map(|port| port.trim().parse());
        let scopes = self.expander.expand(&oauth.scopes.join(" "))?;
        Ok(OAuth {
            disabled: oauth.disabled,
            client_id: self.optional(&oauth.client_id)?,
            client_secret: self.optional(&oauth.client_secret)?,
            client_metadata_url: self.optional(&oauth.client_metadata_url)?,
            client_credentials: oauth.client_credentials,
            private_key_file: self.optional_path(&oauth.private_key_file)?,
            signing_algorithm: self.optional(&oauth.signing_algorithm)?,
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            resource: oauth.resource.as_deref().map(|resource| self.expander.expand(resource)).transpose()?,
            callback_url: self.optional(&oauth.callback_url)?,
            callback_port: port
                .transpose()
                .map_err(|_| invalid("\"callbackPort\" must be a port's number"))?,
            auth_server_metadata_url: self.optional(&oauth.auth_server_metadata_url)?,
            authorization_url: self.optional(&oauth.authorization_url)?,
            token_url: self.optional(&oauth.token_url)?,
        })
    }

    /// A text that expands to nothing counts as absent.
    fn optional(&mut self, text: &Option<String>) -> Result<Option<String>> {
        let expanded = text.as_deref().map(|text| self.expander.expand(text)).transpose()?;
        Ok(expanded.filter(|text| !text.is_empty()))
    }

    fn optional_path(&mut self, text: &Option<String>) -> Result<Option<PathBuf>> {
        Ok(self.optional(text)?.map(|path| self.origin.path(&path, self.origin.base)))
    }

    fn path(&mut self, text: &str) -> Result<PathBuf> {
        Ok(self.origin.path(&self.expander.expand(text)?, self.origin.base))
    }
}

fn last_of_each(pairs: Vec<(String, Option<String>)>) -> Vec<(String, Option<String>)> {
    pairs.into_iter().collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}

fn is_variable(name: &str, value: Option<&str>) -> bool {
    !(name.is_empty() || name.contains(['=', '\0']) || value.is_some_and(|value| value.contains('\0')))
}
