//! Finds a server's provider, and what to ask it for.

use std::sync::Arc;

use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationMetadataSource as Source,
};
use serde_json::Value;
use url::Url;

use super::account::Account;
use super::http::{self, Http, has_origin};
use super::record::{Record, SecretMethod, Terms, add_scopes};
use crate::config::OAuth;
use crate::{Error, Kind, Result};

pub struct Provider {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    /// False where the endpoints are the entry's, or the defaults of 2025-03-26.
    pub published: bool,
    /// With no client yet.
    pub terms: Terms,
}

pub async fn discover(account: &Account, http: &Arc<Http>, record: &Record) -> Result<Provider> {
    let failed = |error| explain(account, http, error);
    let manager = AuthorizationManager::new_with_oauth_http_client(account.url.clone(), http.clone());
    let mut manager = manager.await.map_err(failed)?;
    // The specification lets a provider that does not promise `iss` leave it out, wherever its login page is.
    manager.set_allow_missing_response_issuer(true);
    let (found, source) = follow_challenge(account, http, record, &manager).await?;
    let oauth = &account.remote.oauth;
    let metadata = with_overrides(oauth, http, found).await?;
    let token_url = http.check(&metadata.token_endpoint)?;
    let resource = match source {
        Source::ProtectedResourceMetadata => {
            advertised_resource(&mut manager, account).await.map_err(failed)?
        }
        _ => canonical(&account.url),
    };
    manager.set_metadata(metadata.clone());
    let mut scopes = Vec::new();
    add_scopes(&mut scopes, &oauth.scopes);
    if scopes.is_empty() {
        scopes = manager.select_initial_scopes(&[]).await;
    }
    if record.session.as_ref().is_none_or(|session| session.terms.issuer == metadata.issuer) {
        add_scopes(&mut scopes, &record.needed_scopes);
    }
    let revocation_url = metadata.additional_fields.get("revocation_endpoint").and_then(Value::as_str);
    let terms = Terms {
        issuer: metadata.issuer.clone(),
        token_url: metadata.token_endpoint.clone(),
        // A token goes back only to where it came from, which the entry may have chosen.
        revocation_url: revocation_url.filter(|address| has_origin(address, &token_url)).map(Into::into),
        resource,
        scopes,
        client_id: String::new(),
        preregistered: false,
        secret_methods: secret_methods(&metadata),
    };
    let published =
        (oauth.auth_server_metadata_url.is_some() || source.is_discovered()) && !names_endpoints(oauth);
    Ok(Provider { manager, metadata, published, terms })
}

/// The provider that the server leads to, which an entry that names its own can do without.
async fn follow_challenge(
    account: &Account,
    http: &Http,
    record: &Record,
    manager: &AuthorizationManager,
) -> Result<(AuthorizationMetadata, Source)> {
    let challenge = match &record.challenge {
        Some(recorded) => Some(recorded.clone()),
        None => probe(account, http).await?,
    };
    let oauth = &account.remote.oauth;
    let optional = oauth.auth_server_metadata_url.is_some() || names_endpoints(oauth);
    match manager.resolve_metadata_from_challenge(challenge.as_deref()).await {
        Ok(found) if optional || challenge.is_some() || found.source.is_discovered() => {
            Ok((found.metadata, found.source))
        }
        Ok(_) => {
            Err(Error::usage("no_login", format!("{} neither asks for a login nor offers one", account.name))
                .suggest(account.command("tools")))
        }
        Err(_) if optional => Ok((AuthorizationMetadata::default(), Source::LegacyEndpointFallback)),
        Err(error) => Err(explain(account, http, error)),
    }
}

fn names_endpoints(oauth: &OAuth) -> bool {
    oauth.token_url.is_some() && (oauth.authorization_url.is_some() || oauth.client_credentials)
}

async fn with_overrides(
    oauth: &OAuth,
    http: &Http,
    found: AuthorizationMetadata,
) -> Result<AuthorizationMetadata> {
    let mut metadata = match (&oauth.auth_server_metadata_url, &oauth.token_url) {
        (Some(address), _) => fetch_metadata(http, address).await?,
        // What the server led to is another provider than the entry's.
        (_, Some(own)) if names_endpoints(oauth) && !has_origin(&found.token_endpoint, &http.check(own)?) => {
            AuthorizationMetadata::default()
        }
        _ => found,
    };
    metadata.authorization_endpoint =
        oauth.authorization_url.clone().unwrap_or(metadata.authorization_endpoint);
    metadata.token_endpoint = oauth.token_url.clone().unwrap_or(metadata.token_endpoint);
    Ok(metadata)
}

/// The challenge that a request without a token gets. rmcp asks with a GET, which many servers never serve.
async fn probe(account: &Account, http: &Http) -> Result<Option<String>> {
    let ping = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
    let mut request = http.request(account.url.as_str(), Some(("application/json", ping.into())))?;
    request
        .headers_mut()
        .insert("accept", ::http::HeaderValue::from_static("application/json, text/event-stream"));
    let response = http.send_following(request).await?;
    let challenges = response.headers().get_all("www-authenticate").iter().flat_map(|value| value.to_str());
    Ok((response.status() == 401).then(|| challenges.collect::<Vec<_>>().join(", ")))
}

async fn fetch_metadata(http: &Http, address: &str) -> Result<AuthorizationMetadata> {
    let response = http.send_following(http.request(address, None)?).await?;
    if http::is_outage(response.status()) {
        return Err(http::unavailable(&http.check(address)?, &format!("HTTP {}", response.status())));
    }
    serde_json::from_slice(response.body()).map_err(|_| {
        let message =
            format!("authServerMetadataUrl gave HTTP {} and no provider's metadata", response.status());
        Error::usage("invalid_oauth", message).suggest("check the entry's oauth.authServerMetadataUrl")
    })
}

/// The resource exactly as the server spells it, which rmcp shows only in an authorization URL.
async fn advertised_resource(
    manager: &mut AuthorizationManager,
    account: &Account,
) -> Result<String, AuthError> {
    let mut blank = AuthorizationMetadata::default();
    blank.authorization_endpoint = account.url.origin().ascii_serialization();
    blank.token_endpoint = blank.authorization_endpoint.clone();
    manager.set_metadata(blank);
    manager.configure_client_id("mcall")?;
    let url = Url::parse(&manager.get_authorization_url(&[]).await?)?;
    Ok(parameter(&url, "resource").unwrap_or_default())
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// The server's URL without what may be a secret, and without a lone closing slash.
fn canonical(url: &Url) -> String {
    url.origin().ascii_serialization() + if url.path() == "/" { "" } else { url.path() }
}

/// Metadata says what a provider can do, not what one client was registered with, so both ways may be tried.
fn secret_methods(metadata: &AuthorizationMetadata) -> Vec<SecretMethod> {
    let listed =
        metadata.additional_fields.get("token_endpoint_auth_methods_supported").and_then(Value::as_array);
    let lists = |method: &str| listed.is_some_and(|listed| listed.iter().any(|name| name == method));
    match (lists("client_secret_basic"), lists("client_secret_post")) {
        (true, false) => vec![SecretMethod::Basic],
        (false, true) => vec![SecretMethod::Post],
        _ => vec![SecretMethod::Basic, SecretMethod::Post],
    }
}

/// One of rmcp's errors as ours, telling an outage from a refusal.
pub fn explain(account: &Account, http: &Http, error: AuthError) -> Error {
    match (http.take_last(), &error) {
        (Some(Err(cause)), _) => cause,
        (Some(Ok(response)), AuthError::DiscoveryRequestFailed { url, .. })
            if http::is_outage(response.status()) =>
        {
            http::unavailable(url, &format!("HTTP {}", response.status()))
        }
        _ => {
            let cause = match &error {
                AuthError::DiscoveryRequestFailed { source, .. } => source.to_string(),
                _ => error.to_string(),
            };
            let cause = cause.replace(account.url.as_str(), &canonical(&account.url));
            let message = format!("cannot log in to {}: {}", account.name, crate::text::clip(&cause, 500));
            Error::new(Kind::Login, "discovery_failed", message)
                .suggest("check the entry's url, or name the provider in its oauth.authServerMetadataUrl")
        }
    }
}
