//! Logging in and out, as the user asks for it.

use std::sync::Arc;
use std::time::Duration;

use super::account::Account;
use super::attempt::{self, Attempt};
use super::http::Http;
use super::record::{Record, Session};
use super::token::Client;
use super::{keyring, renewal};
use crate::config::Server;
use crate::{Caller, Error, Result};

const REVOCATION_PATIENCE: Duration = Duration::from_secs(5);

pub struct Manager(Arc<Account>);

impl Manager {
    pub fn new(server: &Server, caller: &Caller) -> Result<Self> {
        let remote = server.remote.as_ref().ok_or_else(|| {
            Error::usage("no_login", format!("{} is a local program, and OAuth is for URLs", server.name))
                .suggest("give it its credentials in the entry's env")
        })?;
        Ok(Self(Arc::new(Account::new(server, remote, caller))))
    }

    /// Starts a login. `None` means that it needed no person, and is done.
    pub async fn begin(&self, callback_url: Option<&str>) -> Result<Option<Attempt>> {
        let account = &self.0;
        let obstacle = match (account.has_own_authorization(), account.remote.oauth.disabled) {
            (true, _) => Some("an Authorization header"),
            (_, true) => Some("\"oauth\": false"),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            let message = format!("{} has {obstacle}, so a login would not be used", account.name);
            return Err(Error::usage("login_conflict", message)
                .suggest(format!("remove that, then run: {}", account.command("auth"))));
        }
        if !account.remote.oauth.client_credentials {
            return attempt::begin(account, callback_url).await.map(Some);
        }
        let lock = account.store.lock().await?;
        renewal::client_credentials(account, &lock, account.record_or_blank()?, &account.environment).await?;
        Ok(None)
    }

    /// Ends a login, begun by this process or another, with the address that the browser was sent to.
    pub async fn finish(&self, redirect: &str) -> Result<()> {
        attempt::finish(&self.0, redirect).await
    }

    pub fn finish_command(&self) -> String {
        self.0.finish_command()
    }

    /// Forgets the login, then asks the provider to revoke it. Tells whether there was one.
    pub async fn log_out(&self) -> Result<bool> {
        let account = &self.0;
        let lock = account.store.lock().await?;
        let Record { session, .. } = account.record_or_blank()?;
        account.store.remove(&lock)?;
        drop(lock);
        let Some(session) = session else { return Ok(false) };
        // A provider that is down must not keep anyone logged in.
        let _ = tokio::time::timeout(REVOCATION_PATIENCE, self.revoke(&session)).await;
        keyring::discard(&session.secrets, &account.environment).await;
        Ok(!session.ended)
    }

    /// RFC 7009. Revoking a refresh token takes its access tokens along.
    async fn revoke(&self, session: &Session) -> Result<()> {
        let Some(address) = session.terms.revocation_url.as_ref().filter(|_| !session.ended) else {
            return Ok(());
        };
        let secrets = self.0.secrets(session).await?;
        let http = Http::new(&self.0);
        let client = Client {
            account: &self.0,
            http: &http,
            terms: &session.terms,
            secret: secrets.client_secret.as_deref(),
        };
        let token = secrets.refresh_token.as_ref().unwrap_or(&secrets.access_token);
        client.post(address, &[("token", token)]).await.map(drop)
    }
}
