//! Which client a login uses: the user's own, a metadata URL, or one registered on the spot.

use url::Url;

use super::account::Account;
use super::discovery::Provider;
use super::http::{self, Http};
use super::record::{Record, SecretMethod};
use crate::caller::Environment;
use crate::json::{self, Members};
use crate::{Error, Kind, Result, network, text};

/// Puts the client into the provider's terms, and gives its secret unless the entry holds that.
pub async fn choose_client(
    account: &Account,
    http: &Http,
    record: &Record,
    provider: &mut Provider,
    redirect: &mut String,
) -> Result<Option<String>> {
    if let Some((id, secret)) = preregistered(account, record, &account.environment).await {
        (provider.terms.client_id, provider.terms.preregistered) = (id, true);
        return Ok(secret);
    }
    let takes_urls = provider.metadata.additional_fields.get("client_id_metadata_document_supported");
    if takes_urls == Some(&true.into())
        && let Some(url) = metadata_url(account)?
    {
        provider.terms.client_id = url.to_owned();
        return Ok(None);
    }
    register(account, http, provider, redirect).await
}

/// The user's client and its secret: from the variables, else the entry, else the variables of the last login.
pub async fn preregistered(
    account: &Account,
    record: &Record,
    variables: &Environment,
) -> Option<(String, Option<String>)> {
    let last = record.session.as_ref().filter(|session| session.terms.preregistered);
    let id = (variables.text("MCP_CLIENT_ID"))
        .or(account.remote.oauth.client_id.as_deref())
        .or(last.map(|session| session.terms.client_id.as_str()))?;
    let mut secret = variables.text("MCP_CLIENT_SECRET").map(str::to_owned);
    if let Some(session) = last.filter(|session| session.terms.client_id == id)
        && secret.is_none()
        && account.remote.oauth.client_secret.is_none()
    {
        secret = account.secrets(session).await.ok().and_then(|secrets| secrets.client_secret);
    }
    Some((id.to_owned(), secret))
}

fn metadata_url(account: &Account) -> Result<Option<&str>> {
    let named = account.remote.oauth.client_metadata_url.as_deref();
    let Some(address) = named.or(account.environment.text("MCP_CLIENT_METADATA_URL")) else {
        return Ok(None);
    };
    if Url::parse(address).is_ok_and(|url| url.scheme() == "https" && url.path() != "/") {
        return Ok(Some(address));
    }
    Err(Error::usage("invalid_oauth", "a client metadata URL must be an HTTPS URL with a path")
        .suggest("check the entry's oauth.clientMetadataUrl and MCP_CLIENT_METADATA_URL"))
}

/// Every login registers anew. A provider that has forgotten a client, or ties it to other scopes or another
/// port, says so only on a page in the browser, where mcall could not recover.
async fn register(
    account: &Account,
    http: &Http,
    provider: &mut Provider,
    redirect: &mut String,
) -> Result<Option<String>> {
    let refused = |cause: &str| {
        let message =
            format!("the provider of {} does not register mcall: {}", account.name, text::clip(cause, 300));
        Error::new(Kind::Login, "client_needed", message).suggest(format!(
            "register an app with the provider, then run: MCP_CLIENT_ID=ID MCP_CLIENT_SECRET=SECRET {} --callback-url URL",
            account.command("auth")
        ))
    };
    let Some(endpoint) = &provider.metadata.registration_endpoint else {
        return Err(refused("it offers no dynamic registration"));
    };
    let endpoint = http.check(endpoint)?;
    let scopes: Vec<&str> = provider.terms.scopes.iter().map(String::as_str).collect();
    let outcome = provider.manager.register_client("mcall", redirect, &scopes).await;
    let response = http.take_last().transpose()?.unwrap_or_default();
    if http::is_outage(response.status()) {
        return Err(http::unavailable(&endpoint, &format!("HTTP {}", response.status())));
    }
    let client = outcome.map_err(|error| refused(&error.to_string()))?;
    provider.terms.client_id = client.client_id;
    let body = String::from_utf8_lossy(response.body());
    let reply = Members::of(&body);
    let registered: Vec<_> = reply.items("redirect_uris").into_iter().filter_map(json::string).collect();
    if !registered.iter().any(|address| address == redirect)
        && let Some(respelled) = registered.iter().find(|address| reaches_same_listener(address, redirect))
    {
        *redirect = respelled.to_string();
    }
    match reply.string("token_endpoint_auth_method").as_deref() {
        Some("none") => return Ok(None),
        Some("client_secret_basic") => provider.terms.secret_methods = vec![SecretMethod::Basic],
        Some("client_secret_post") => provider.terms.secret_methods = vec![SecretMethod::Post],
        _ => {}
    }
    Ok(client.client_secret)
}

/// As where a provider writes `localhost` for `127.0.0.1`, and then insists on its own spelling.
fn reaches_same_listener(one: &str, other: &str) -> bool {
    let port = |address| {
        Url::parse(address).ok().filter(|url| url.scheme() == "http" && network::is_loopback(url))?.port()
    };
    port(one).is_some() && port(one) == port(other)
}
