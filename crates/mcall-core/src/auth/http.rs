//! Every OAuth request, rmcp's included, goes through the caller's proxies and the entry's certificates.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::header::{AUTHORIZATION, HeaderName, LOCATION};
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRedirectPolicy, OAuthHttpRequest,
};
use url::Url;

use super::account::Account;
use crate::sync::locked;
use crate::{Error, Kind, Result, network};

pub type Request = http::Request<Vec<u8>>;
pub type Response = http::Response<Vec<u8>>;

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REPLY: usize = 1 << 20;

pub struct Http {
    account: Arc<Account>,
    /// By whether the URL is HTTPS and whether it is loopback, which decide the proxy and the roots.
    clients: Mutex<HashMap<(bool, bool), reqwest::Client>>,
    /// rmcp keeps only a part of a registration's reply, and only the text of its errors.
    last: Mutex<Option<Result<Response>>>,
}

impl Http {
    pub fn new(account: &Arc<Account>) -> Arc<Self> {
        Arc::new(Self { account: account.clone(), clients: Mutex::default(), last: Mutex::default() })
    }

    /// What came of rmcp's last request.
    pub fn take_last(&self) -> Option<Result<Response>> {
        locked(&self.last).take()
    }

    /// Refuses an address that would show secrets on the way, or that leads a remote server into this network.
    pub fn check(&self, address: &str) -> Result<Url> {
        let Account { name, remote, url: server, .. } = &*self.account;
        let refuse = |place: &str, reason: &str, next_step: &str| {
            let message = format!("the login of {name} leads to {place}, {reason}");
            Err(Error::new(Kind::Login, "unsafe_login_url", message).suggest(next_step))
        };
        let name_it = "if you trust the provider, name it in the entry's oauth.authServerMetadataUrl";
        let url = match Url::parse(address) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => {
                return refuse(
                    "an address",
                    "which is not an HTTP URL",
                    "check the entry's oauth, or tell the server's owner",
                );
            }
        };
        if !network::is_private(&url) && !remote.allow_insecure_http {
            return refuse(
                &shown(&url),
                "over plain HTTP",
                "use HTTPS, or set allowInsecureHttp in the entry",
            );
        }
        let oauth = &remote.oauth;
        let named = [&oauth.auth_server_metadata_url, &oauth.authorization_url, &oauth.token_url]
            .into_iter()
            .flatten()
            .any(|named| has_origin(named, &url));
        let inward = !OAuthAddressPolicy::new(server).allows_url(&url)
            || network::is_loopback(&url) && !network::is_loopback(server);
        if inward && !named {
            return refuse(&shown(&url), "inside this machine or its network", name_it);
        }
        Ok(url)
    }

    /// Sends a request, and leaves the body of its reply unread.
    pub async fn open(&self, request: Request) -> Result<reqwest::Response> {
        let url = self.check(&request.uri().to_string())?;
        let (mut parts, body) = request.into_parts();
        if url.origin() == self.account.url.origin() {
            // A gateway in front of the server may want the entry's headers on its metadata too.
            for (name, value) in &self.account.remote.headers {
                if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.parse())
                    && name != AUTHORIZATION
                {
                    parts.headers.entry(name).or_insert(value);
                }
            }
        }
        let request = self.client(&url)?.request(parts.method, url.clone()).headers(parts.headers);
        let request = if body.is_empty() { request } else { request.body(body) };
        request.timeout(PATIENCE).send().await.map_err(|error| unavailable(&url, &network::cause(error)))
    }

    pub async fn send(&self, request: Request) -> Result<Response> {
        let mut reply = self.open(request).await?;
        let url = reply.url().clone();
        let mut response = Response::default();
        *response.status_mut() = reply.status();
        *response.headers_mut() = reply.headers().clone();
        // A server that needs no login answers discovery's GET with a stream that never ends.
        let kind = reply.headers().get(http::header::CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            return Ok(response);
        }
        while let Some(chunk) =
            reply.chunk().await.map_err(|error| unavailable(&url, &network::cause(error)))?
        {
            if response.body().len() + chunk.len() > MAX_REPLY {
                return Err(unavailable(&url, "its reply is larger than 1 MiB"));
            }
            response.body_mut().extend_from_slice(&chunk);
        }
        Ok(response)
    }

    /// Like `send`, but follows one redirect within the origin, as to a path with a closing slash.
    pub async fn send_following(&self, mut request: Request) -> Result<Response> {
        let response = self.send(request.clone()).await?;
        let url = self.check(&request.uri().to_string())?;
        let location =
            response.headers().get(LOCATION).filter(|_| matches!(response.status().as_u16(), 307 | 308));
        let next = location.and_then(|location| url.join(location.to_str().ok()?).ok());
        match next.filter(|next| next.origin() == url.origin()).and_then(|next| next.as_str().parse().ok()) {
            Some(next) => *request.uri_mut() = next,
            None => return Ok(response),
        }
        self.send(request).await
    }

    /// A GET, or with a content type and a body a POST.
    pub fn request(&self, address: &str, content: Option<(&str, String)>) -> Result<Request> {
        let url = self.check(address)?;
        let builder = http::Request::builder().uri(url.as_str()).header("accept", "application/json");
        match content {
            Some((kind, body)) => builder.method("POST").header("content-type", kind).body(body.into_bytes()),
            None => builder.body(Vec::new()),
        }
        .map_err(|error| unavailable(&url, &error.to_string()))
    }

    fn client(&self, url: &Url) -> Result<reqwest::Client> {
        let mut clients = locked(&self.clients);
        let kind = (url.scheme() == "https", network::is_loopback(url));
        if let Some(client) = clients.get(&kind) {
            return Ok(client.clone());
        }
        let client = network::client(url, &self.account.remote.tls, &self.account.environment)?;
        Ok(clients.entry(kind).or_insert(client).clone())
    }
}

impl OAuthHttpClient for Http {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let outcome = match request.redirect_policy {
                OAuthHttpRedirectPolicy::Follow => self.send_following(request.request).await,
                _ => self.send(request.request).await,
            };
            *locked(&self.last) = Some(outcome.clone());
            Ok(outcome?.map(with_login_page))
        })
    }
}

/// A provider for machines alone may list no login page (RFC 8414), and rmcp cannot read its metadata then.
fn with_login_page(body: Vec<u8>) -> Vec<u8> {
    match serde_json::from_slice::<serde_json::Map<_, _>>(&body) {
        Ok(mut metadata) if metadata.contains_key("token_endpoint") => {
            metadata.entry("authorization_endpoint").or_insert("".into());
            serde_json::Value::from(metadata).to_string().into_bytes()
        }
        _ => body,
    }
}

pub fn has_origin(address: &str, url: &Url) -> bool {
    Url::parse(address).is_ok_and(|address| address.origin() == url.origin())
}

/// Whether a status says "try later" rather than "no".
pub fn is_outage(status: http::StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429)
}

pub fn unavailable(url: &Url, cause: &str) -> Error {
    let message = format!("cannot reach the login provider at {}: {cause}", shown(url));
    Error::new(Kind::Unreachable, "provider_unavailable", message)
        .suggest("try again later; any stored login is kept")
}

/// Only the origin: the rest of a server's URL may hold a secret.
fn shown(url: &Url) -> String {
    url.origin().ascii_serialization()
}
