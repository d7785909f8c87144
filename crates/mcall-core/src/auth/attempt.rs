//! A login that needs a person: one step gives the address to visit, and another, perhaps in another
//! process, takes the redirect.

use std::sync::Arc;

use rmcp::transport::auth::{InMemoryStateStore, OAuthClientConfig, StateStore, StoredAuthorizationState};
use url::Url;

use super::account::Account;
use super::callback::Listener;
use super::discovery::{Provider, discover, explain, parameter};
use super::http::{Http, has_origin};
use super::keyring::{self, Key};
use super::record::{Kept, Pending, Record, Secrets, now};
use super::registration::choose_client;
use super::token::Client;
use crate::{Error, Kind, Result, text};

/// Seconds for which a redirect is accepted.
const PENDING_LIFE: u64 = 3600;
/// An agent may start a login several times before a person finishes the first.
const MAX_PENDING: usize = 8;

pub struct Attempt {
    /// Where the person logs in.
    pub url: String,
    /// Absent where the redirect goes to another machine, or its port is taken.
    pub listener: Option<Listener>,
}

pub async fn begin(account: &Arc<Account>, callback_url: Option<&str>) -> Result<Attempt> {
    let (mut redirect, mut listener) = Listener::bind(account, callback_url).await?;
    let record = account.record_or_blank()?;
    let http = Http::new(account);
    let mut provider = discover(account, &http, &record).await?;
    if provider.published && provider.metadata.code_challenge_methods_supported.is_none() {
        let message =
            format!("the provider of {} does not advertise PKCE, so a login is not safe", account.name);
        return Err(Error::new(Kind::Login, "pkce_unsupported", message).suggest(
            "if you know that it has PKCE, set the entry's oauth.authorizationUrl and oauth.tokenUrl",
        ));
    }
    http.check(&provider.metadata.authorization_endpoint)?;
    let client_secret = choose_client(account, &http, &record, &mut provider, &mut redirect).await?;
    account.check_binding(&record, &provider.terms)?;
    let (url, state) =
        authorization(account, &mut provider, &redirect).await.map_err(|it| explain(account, &http, it))?;
    if let Some(listener) = &mut listener {
        listener.expect(&state.csrf_token);
    }
    let lock = account.store.lock().await?;
    let mut record = account.record_or_blank()?;
    record.pending.retain(is_fresh);
    record.pending.drain(..record.pending.len().saturating_sub(MAX_PENDING - 1));
    record.pending.push(Pending {
        state: state.csrf_token,
        verifier: state.pkce_verifier,
        redirect_url: redirect,
        names_issuer: state.require_issuer,
        started_at: now(),
        terms: provider.terms,
        client_secret,
    });
    account.store.write(&lock, &record)?;
    Ok(Attempt { url, listener })
}

async fn authorization(
    account: &Account,
    provider: &mut Provider,
    redirect: &str,
) -> Result<(String, StoredAuthorizationState), rmcp::transport::AuthError> {
    let Provider { manager, terms, .. } = provider;
    let states = InMemoryStateStore::new();
    manager.set_state_store(states.clone());
    manager.configure_client(OAuthClientConfig::new(&terms.client_id, redirect))?;
    let scopes: Vec<&str> = terms.scopes.iter().map(String::as_str).collect();
    let mut url = Url::parse(&manager.get_authorization_url(&scopes).await?)?;
    let state = states.load(&parameter(&url, "state").unwrap_or_default()).await?;
    let others: Vec<_> = url.query_pairs().into_owned().filter(|(name, _)| name != "resource").collect();
    let resource = Some(("resource", account.resource(terms))).filter(|(_, value)| !value.is_empty());
    url.query_pairs_mut().clear().extend_pairs(others).extend_pairs(resource);
    Ok((url.into(), state.ok_or(rmcp::transport::AuthError::NoAuthorizationSupport)?))
}

/// Trades the code in the address that the browser was sent to.
pub async fn finish(account: &Arc<Account>, redirect: &str) -> Result<()> {
    let (redirect, state) = read_redirect(redirect).ok_or_else(|| incomplete(account))?;
    let lock = account.store.lock().await?;
    let mut record = account.record_or_blank()?;
    let Some(pending) = record.pending.iter().find(|it| it.state == state && is_fresh(it)).cloned() else {
        let message =
            format!("the state in that address belongs to no login to {} that is under way", account.name);
        return Err(account.login_error("state_mismatch", message));
    };
    check_issuer(account, &pending, parameter(&redirect, "iss"))?;
    let code = parameter(&redirect, "code").ok_or_else(|| denial(account, &redirect))?;
    let http = Http::new(account);
    let client =
        Client { account, http: &http, terms: &pending.terms, secret: pending.client_secret.as_deref() };
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", &pending.verifier),
        ("redirect_uri", &pending.redirect_url),
    ];
    let tokens = client.request(&grant).await?;
    let secrets = Secrets {
        access_token: tokens.access.clone(),
        refresh_token: tokens.refresh.clone(),
        client_secret: pending.client_secret,
    };
    let secrets = match Key::create(&account.environment).await {
        Some(key) => key.seal(&secrets),
        None => Kept::Plain(secrets),
    };
    record.needed_scopes.retain(|scope| pending.terms.scopes.contains(scope));
    let replaced = record.session.replace(tokens.session(pending.terms, secrets));
    account.store.write(&lock, &Record { challenge: None, pending: Vec::new(), ..record })?;
    if let Some(replaced) = replaced {
        keyring::discard(&replaced.secrets, &account.environment).await;
    }
    Ok(())
}

fn is_fresh(pending: &Pending) -> bool {
    now() < pending.started_at.saturating_add(PENDING_LIFE)
}

/// The address and its state. People paste it with quotes, and browsers show it without its scheme.
pub(super) fn read_redirect(pasted: &str) -> Option<(Url, String)> {
    let pasted = pasted.trim().trim_matches(['"', '\'', '<', '>']);
    let query = pasted.split_once('?').map_or(pasted, |(_, query)| query);
    let url = Url::parse(&format!("http://localhost/?{query}")).ok()?;
    let state = parameter(&url, "code").or(parameter(&url, "error")).and(parameter(&url, "state"))?;
    Some((url, state))
}

fn incomplete(account: &Account) -> Error {
    let message = "that is not the whole address at which the login ended: it lacks code= or state=";
    Error::usage("invalid_redirect", message)
        .suggest(format!("copy it from the address bar and keep the quotes: {}", account.finish_command()))
}

/// RFC 9207: a code, or an error, from another provider is not acted on.
fn check_issuer(account: &Account, pending: &Pending, named: Option<String>) -> Result<()> {
    let expected = pending.terms.provider();
    let pinned = account.remote.oauth.token_url.as_deref() == Some(expected);
    let is_at = |named: &str| Url::parse(expected).is_ok_and(|token_url| has_origin(named, &token_url));
    let message = match named {
        Some(named) if Some(&named) == pending.terms.issuer.as_ref() => return Ok(()),
        // With no metadata there is no name to compare, only where the code will go.
        Some(named) if pending.terms.issuer.is_none() && (pinned || is_at(&named)) => return Ok(()),
        None if !pending.names_issuer => return Ok(()),
        Some(named) => {
            format!("the login began at {expected}, but was answered by {}", text::clip(&named, 200))
        }
        None => format!("the redirect does not name its issuer, as {expected} says that it will"),
    };
    Err(account.login_error("issuer_mismatch", message))
}

fn denial(account: &Account, redirect: &Url) -> Error {
    let reasons = ["error", "error_description"].iter().filter_map(|name| parameter(redirect, name));
    let reason = reasons.collect::<Vec<_>>().join(": ");
    account.login_error(
        "login_refused",
        format!("the login to {} was refused: {}", account.name, text::clip(&reason, 300)),
    )
}
