//! One entry as one caller sees it: its settings, its stored login, and the errors that name it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::sync::Mutex;
use url::Url;

use super::keyring::Key;
use super::record::{Kept, Record, Secrets, Session, Terms};
use super::store::Store;
use crate::caller::Environment;
use crate::config::{Remote, Server};
use crate::{Caller, Error, Kind, Result, storage, text};

pub struct Account {
    pub name: String,
    pub remote: Remote,
    pub url: Url,
    pub environment: Environment,
    /// Names the store's file.
    pub fingerprint: String,
    pub store: Store,
    words: Vec<String>,
    key: Mutex<Option<Key>>,
}

impl Account {
    pub fn new(server: &Server, remote: &Remote, caller: &Caller) -> Self {
        let oauth = &remote.oauth;
        // With no user, the credentials are the account: a caller who lacks them must not get its token.
        let credentials = oauth.client_credentials.then_some((
            &oauth.client_secret,
            &oauth.private_key_file,
            &oauth.scopes,
            &oauth.resource,
            &oauth.token_url,
            &oauth.auth_server_metadata_url,
        ));
        let fingerprint = storage::fingerprint(&(&server.name, &remote.url, &oauth.client_id, credentials));
        let mut url = Url::parse(&remote.url).expect("a resolved entry has a valid URL");
        // Discovery derives addresses from this one, and its errors quote them.
        let _ = (url.set_username(""), url.set_password(None));
        Self {
            name: server.name.clone(),
            remote: remote.clone(),
            url,
            environment: caller.environment.clone(),
            store: Store::new(caller.state_directory().join("logins").join(format!("{fingerprint}.json"))),
            fingerprint,
            words: server.words.clone(),
            key: Mutex::default(),
        }
    }

    pub fn has_own_authorization(&self) -> bool {
        self.remote.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
    }

    /// The `resource` parameter; an empty one is left out.
    pub fn resource<'a>(&'a self, terms: &'a Terms) -> &'a str {
        self.remote.oauth.resource.as_ref().unwrap_or(&terms.resource)
    }

    /// `mcall VERB SERVER`.
    pub fn command(&self, verb: &str) -> String {
        text::command(std::iter::once(verb).chain(self.words.iter().map(String::as_str)))
    }

    pub fn finish_command(&self) -> String {
        format!("{} --finish 'URL'", self.command("auth"))
    }

    /// An error that a new login mends.
    pub fn login_error(&self, code: &'static str, message: impl Into<String>) -> Error {
        Error::new(Kind::Login, code, message).suggest(self.command("auth"))
    }

    /// Names the login command in a login error that names no next step.
    pub fn advise(&self, error: Error) -> Error {
        match (error.kind, &error.suggestion) {
            (Kind::Login, None) => error.suggest(self.command("auth")),
            _ => error,
        }
    }

    /// The record for a command that will replace or remove the login, and so mends a damaged one.
    pub fn record_or_blank(&self) -> Result<Record> {
        self.store
            .read()
            .or_else(|error| if error.kind == Kind::Login { Ok(Record::default()) } else { Err(error) })
    }

    /// Refuses to show a client that the user registered with one provider to another.
    pub fn check_binding(&self, record: &Record, new: &Terms) -> Result<()> {
        let Some(old) = record.session.as_ref().map(|session| &session.terms) else { return Ok(()) };
        if !old.preregistered || old.client_id != new.client_id || old.provider() == new.provider() {
            return Ok(());
        }
        let (name, client, old, new) = (&self.name, &old.client_id, old.provider(), new.provider());
        let message = format!("{name} now logs in at {new}, but the client {client} belongs to {old}");
        Err(Error::new(Kind::Login, "issuer_changed", message)
            .suggest(format!("if you expect that change, run: {}", self.command("logout"))))
    }

    pub async fn secrets(&self, session: &Session) -> Result<Secrets> {
        match &session.secrets {
            Kept::Plain(secrets) => Ok(secrets.clone()),
            Kept::Sealed { key_name, data } => self.key(key_name).await?.open(data).ok_or_else(|| {
                self.login_error(
                    "login_damaged",
                    format!("the keyring's key does not open the login to {}", self.name),
                )
            }),
        }
    }

    /// New secrets, kept as the old ones are. After [`Self::secrets`] this asks nothing of the keyring.
    pub async fn keep_like(&self, old: &Kept, secrets: Secrets) -> Result<Kept> {
        Ok(match old {
            Kept::Plain(_) => Kept::Plain(secrets),
            Kept::Sealed { key_name, .. } => self.key(key_name).await?.seal(&secrets),
        })
    }

    async fn key(&self, name: &str) -> Result<Key> {
        let mut known = self.key.lock().await;
        if known.as_ref().is_none_or(|key| key.name != name) {
            *known = Key::find(name, &self.environment).await;
        }
        known.clone().ok_or_else(|| {
            let message =
                format!("the login to {} needs the system keyring, which does not give its key", self.name);
            Error::new(Kind::Login, "keyring_unavailable", message).suggest(format!(
                "unlock the keyring, or log in without it: MCALL_KEYRING=0 {}",
                self.command("auth")
            ))
        })
    }
}

/// A stored login, without its secrets.
#[derive(Clone, Debug)]
pub struct Status {
    pub issuer: String,
    pub scopes: Vec<String>,
    /// Of the access token.
    pub expires: Option<SystemTime>,
    /// False once only a new login can help.
    pub usable: bool,
    pub in_keyring: bool,
    /// The entry sets an `Authorization` header, so this login is not used.
    pub overridden: bool,
}

/// Reads one file and sends nothing. `None` for a server that has no stored login.
pub fn status(server: &Server, caller: &Caller) -> Result<Option<Status>> {
    let Some(remote) = &server.remote else { return Ok(None) };
    let account = Account::new(server, remote, caller);
    let record = account.store.read().map_err(|error| account.advise(error))?;
    Ok(record.session.map(|session| Status {
        issuer: session.terms.provider().to_owned(),
        expires: session.expires_at.and_then(|end| UNIX_EPOCH.checked_add(Duration::from_secs(end))),
        usable: !session.ended && (session.renewable || !session.is_expired()),
        in_keyring: matches!(session.secrets, Kept::Sealed { .. }),
        overridden: account.has_own_authorization(),
        scopes: session.granted_scopes,
    }))
}
