//! New tokens with no person at hand. The caller holds the store's lock.

use std::sync::Arc;

use super::account::Account;
use super::discovery::discover;
use super::http::Http;
use super::record::{Kept, Record, Secrets, Session, Terms, now, random_name};
use super::registration::preregistered;
use super::store::Lock;
use super::token::{Client, refused_with};
use crate::caller::Environment;
use crate::{Error, Result};

/// Trades the refresh token of the record's session, and gives the new access token.
pub async fn refresh(
    account: &Arc<Account>,
    lock: &Lock,
    mut record: Record,
    mut session: Session,
) -> Result<String> {
    let old = account.secrets(&session).await?;
    // A disk that cannot take the new token must fail before the old one is spent.
    account.store.write(lock, &record)?;
    let http = Http::new(account);
    let client = Client { account, http: &http, terms: &session.terms, secret: old.client_secret.as_deref() };
    let scope = session.granted_scopes.join(" ");
    let refresh_token = old.refresh_token.as_deref().unwrap_or_default();
    let grant = [("grant_type", "refresh_token"), ("refresh_token", refresh_token), ("scope", &scope)];
    let outcome = match client.request(&grant).await {
        // Some providers require the scope, and others refuse it.
        Err(error) if !scope.is_empty() && refused_with(&error, &["invalid_scope", "invalid_request"]) => {
            client.request(&grant[..2]).await
        }
        outcome => outcome,
    };
    match &outcome {
        Ok(tokens) => {
            let refresh_token = tokens.refresh.clone().or(old.refresh_token);
            let secrets = Secrets { access_token: tokens.access.clone(), refresh_token, ..old };
            session.secrets = account.keep_like(&session.secrets, secrets).await?;
            (session.issued_at, session.expires_at) = (now(), tokens.expires_at);
        }
        Err(error) if refused_with(error, &["invalid_grant"]) => {
            let secrets = Secrets { client_secret: old.client_secret, ..Secrets::default() };
            session.secrets = account.keep_like(&session.secrets, secrets).await?;
            session.ended = true;
        }
        Err(error) => return Err(error.clone()),
    }
    record.session = Some(session);
    account.store.write(lock, &record)?;
    outcome.map(|tokens| tokens.access)
}

/// Logs in as the client itself, and gives the access token. Only `auth` has variables to pass.
pub async fn client_credentials(
    account: &Arc<Account>,
    lock: &Lock,
    mut record: Record,
    variables: &Environment,
) -> Result<String> {
    let oauth = &account.remote.oauth;
    let entry_proves = oauth.client_secret.is_some() || oauth.private_key_file.is_some();
    let given = preregistered(account, &record, variables).await;
    let (client_id, client_secret) =
        given.filter(|(_, secret)| secret.is_some() || entry_proves).ok_or_else(|| {
            Error::usage(
                "invalid_oauth",
                format!("{} logs in with client credentials, but lacks them", account.name),
            )
            .suggest("give the entry's oauth a clientId, and a clientSecret or a privateKeyFile")
        })?;
    let http = Http::new(account);
    let last = record.session.as_ref().filter(|session| session.terms.client_id == client_id);
    let terms = match (last, &record.challenge) {
        (Some(session), None) => session.terms.clone(),
        _ => {
            let mut found = discover(account, &http, &record).await?.terms;
            // That scope asks for a refresh token, which this grant never gives.
            found.scopes.retain(|scope| scope != "offline_access" || oauth.scopes.contains(scope));
            Terms { client_id, preregistered: true, ..found }
        }
    };
    account.check_binding(&record, &terms)?;
    let client = Client { account, http: &http, terms: &terms, secret: client_secret.as_deref() };
    let tokens =
        client.request(&[("grant_type", "client_credentials"), ("scope", &terms.scopes.join(" "))]).await?;
    let secrets =
        Kept::Plain(Secrets { access_token: tokens.access.clone(), refresh_token: None, client_secret });
    let id = last.map_or_else(random_name, |session| session.id.clone());
    record.session = Some(Session { id, renewable: true, ..tokens.session(terms, secrets) });
    record.challenge = None;
    account.store.write(lock, &record)?;
    Ok(tokens.access)
}
