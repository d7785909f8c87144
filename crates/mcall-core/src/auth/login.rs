//! What a transport needs: the token to send, and what to do when it is refused.

use std::sync::Arc;

use rmcp::transport::auth::WWWAuthenticateParams;
use tokio::sync::Mutex;

use super::account::Account;
use super::record::{Record, add_scopes};
use super::renewal;
use super::store::Lock;
use crate::caller::Environment;
use crate::config::Server;
use crate::{Caller, Error, Kind, Result};

/// Clones share one view of the store, and [`Login::settle`] on any of them waits for all.
#[derive(Clone)]
pub struct Login {
    account: Arc<Account>,
    renewing: Arc<Mutex<()>>,
}

impl Login {
    /// For a server with a `remote`. Touches neither the disk nor the network.
    pub fn new(server: &Server, caller: &Caller) -> Self {
        let remote = server.remote.as_ref().expect("only a remote server has a login");
        Self { account: Arc::new(Account::new(server, remote, caller)), renewing: Arc::default() }
    }

    /// Changes with each login and logout, but not with a refresh.
    pub fn identity(&self) -> Option<String> {
        let oauth = &self.account.remote.oauth;
        // An entry that logs in by itself is the same account before its first token.
        if oauth.client_credentials && oauth.client_id.is_some() {
            return Some(self.account.fingerprint.clone());
        }
        Some(self.account.store.current().ok()?.live_session()?.id.clone())
    }

    /// The access token, renewed first if it is about to expire.
    pub async fn token(&self) -> Result<Option<String>> {
        if self.account.remote.oauth.disabled {
            return Ok(None);
        }
        self.fresh_token().await.map_err(|error| self.account.advise(error))
    }

    /// Handles a 401, or a 403 that asks for more scopes, to a request that carried the token `used`.
    /// `Ok` means that there is another token to try.
    pub async fn refused(
        &self,
        status: u16,
        www_authenticate: Option<&str>,
        used: Option<&str>,
    ) -> Result<()> {
        if let Some(error) = self.without_oauth(status) {
            return Err(error);
        }
        self.recover(status, www_authenticate, used).await.map_err(|error| self.account.advise(error))
    }

    /// The error for a request that is refused though its token was renewed.
    pub async fn give_up(&self, status: u16, www_authenticate: Option<&str>) -> Error {
        let noted = async {
            let lock = self.account.store.lock().await?;
            let mut record = self.account.store.read()?;
            let error = self.note(&mut record, status, www_authenticate);
            self.account.store.write(&lock, &record).map(|()| error)
        };
        noted.await.unwrap_or_else(|error| self.account.advise(error))
    }

    /// Waits for a renewal under way: a process that left now would lose a rotated token.
    pub async fn settle(&self) {
        drop(self.renewing.lock().await);
    }

    async fn fresh_token(&self) -> Result<Option<String>> {
        let is_due = |record: &Record| record.live_session().is_some_and(|it| it.renewable && it.is_due());
        let seen = self.account.store.current()?;
        if !is_due(&seen) {
            return self.access_token(&seen).await;
        }
        let lock = self.account.store.lock().await;
        let record = self.account.store.read()?;
        let stored = self.access_token(&record).await?;
        // Whoever held the lock before may have renewed it.
        if !is_due(&record) || stored != self.access_token(&seen).await? {
            return Ok(stored);
        }
        match async { self.renew(lock?, record.clone()).await }.await {
            Ok(token) => Ok(Some(token)),
            Err(_) if record.live_session().is_some_and(|session| !session.is_expired()) => Ok(stored),
            Err(error) => Err(error),
        }
    }

    async fn access_token(&self, record: &Record) -> Result<Option<String>> {
        let Some(session) = record.live_session() else { return Ok(None) };
        Ok(Some(self.account.secrets(session).await?.access_token))
    }

    async fn recover(&self, status: u16, www_authenticate: Option<&str>, used: Option<&str>) -> Result<()> {
        let lock = self.account.store.lock().await;
        let mut record = self.account.store.read()?;
        if self.access_token(&record).await?.is_some_and(|stored| Some(stored.as_str()) != used) {
            return Ok(());
        }
        let error = self.note(&mut record, status, www_authenticate);
        let renewable = if self.account.remote.oauth.client_credentials {
            error.code == "login_required"
        } else {
            status == 401 && record.live_session().is_some_and(|session| session.renewable)
        };
        if renewable {
            return self.renew(lock?, record).await.map(drop);
        }
        // In a sandbox that cannot write, what matters is still that a login is needed.
        let _ = lock.and_then(|lock| self.account.store.write(&lock, &record));
        Err(error)
    }

    /// Runs in a task of its own: once the provider has the old token, the new one must be saved.
    async fn renew(&self, lock: Lock, record: Record) -> Result<String> {
        let (account, renewing) = (self.account.clone(), self.renewing.clone().lock_owned().await);
        let task = tokio::spawn(async move {
            let _renewing = renewing;
            match record.session.clone().filter(|_| !account.remote.oauth.client_credentials) {
                Some(session) => renewal::refresh(&account, &lock, record, session).await,
                None => renewal::client_credentials(&account, &lock, record, &Environment::default()).await,
            }
        });
        task.await.map_err(|cause| {
            Error::new(
                Kind::Unreachable,
                "provider_unavailable",
                format!("the token was not renewed: {cause}"),
            )
        })?
    }

    /// Writes into `record` what the next login must know, and gives the error that asks for that login.
    fn note(&self, record: &mut Record, status: u16, www_authenticate: Option<&str>) -> Error {
        let Account { name, remote, url, .. } = &*self.account;
        let header = www_authenticate.unwrap_or_default();
        record.challenge = Some(header.to_owned());
        let Some(session) = &record.session else {
            let helper = if remote.headers_helper.is_some() {
                ", or other headers from its headersHelper"
            } else {
                ""
            };
            return self.account.login_error("login_required", format!("{name} needs a login{helper}"));
        };
        if status == 401 {
            return self
                .account
                .login_error("login_required", format!("{name} no longer accepts the stored login"));
        }
        if remote.oauth.scopes.is_empty() {
            add_scopes(&mut record.needed_scopes, &session.terms.scopes);
        }
        let mut wanted = Vec::new();
        add_scopes(&mut wanted, WWWAuthenticateParams::parse(header, url).scope);
        add_scopes(&mut record.needed_scopes, &wanted);
        let list = if wanted.is_empty() { "it names none".to_owned() } else { wanted.join(" ") };
        let error = if wanted.iter().all(|scope| session.terms.scopes.contains(scope)) {
            let message =
                format!("{name} wants more scopes ({list}), but none that the last login did not ask for");
            Error::new(Kind::Login, "scope_refused", message)
                .suggest(format!("get the account that access, then run: {}", self.account.command("auth")))
        } else {
            self.account
                .login_error("login_required", format!("{name} needs a login with more scopes ({list})"))
        };
        error.detail("scopes", wanted)
    }

    /// The error for an entry that does not use OAuth.
    fn without_oauth(&self, status: u16) -> Option<Error> {
        let name = &self.account.name;
        let (message, next_step) = if self.account.has_own_authorization() {
            let unused = self.account.store.current().is_ok_and(|record| record.live_session().is_some());
            let (conflict, next_step) = match unused {
                true => (", which overrides the stored login", "to use the login".to_owned()),
                false => ("", format!("and run: {}", self.account.command("auth"))),
            };
            (
                format!(
                    "{name} refused (HTTP {status}) the Authorization header that it was given{conflict}"
                ),
                format!("correct that header, or remove it {next_step}"),
            )
        } else if self.account.remote.oauth.disabled {
            (
                format!("{name} refused the request (HTTP {status}), and its entry turns OAuth off"),
                format!(
                    "check the entry's headers, or remove \"oauth\": false and run: {}",
                    self.account.command("auth")
                ),
            )
        } else {
            return None;
        };
        Some(Error::new(Kind::Login, "credentials_refused", message).suggest(next_step))
    }
}
