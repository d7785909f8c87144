//! Sends HTTP requests for one entry, and decides which credentials go where.

use std::cell::RefCell;
use std::rc::Rc;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, StatusCode, Url};

use super::{header, helper, status};
use crate::auth::Login;
use crate::config::{Remote, Server, secrets};
use crate::transport::{Chores, Fault};
use crate::{Caller, Error, Kind, Result, network, text};

const MAX_REDIRECTS: usize = 5;
/// New credentials for one request: a refresh, then perhaps a step-up.
const MAX_RENEWALS: usize = 2;

pub struct Endpoint {
    pub url: Url,
    pub login: Login,
    pub chores: Chores,
    server: Rc<Server>,
    remote: Remote,
    caller: Rc<Caller>,
    client: reqwest::Client,
    /// The entry's headers with its helper's.
    credentials: RefCell<HeaderMap>,
    /// The access token that was sent last.
    token: RefCell<Option<String>>,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Whether it may act on the server, so that only a redirect that says "not here" may be followed.
    pub acts: bool,
}

impl Request {
    pub fn get(url: &Url, accept: &'static str) -> Self {
        let headers = HeaderMap::from_iter([(reqwest::header::ACCEPT, HeaderValue::from_static(accept))]);
        Self { method: Method::GET, url: url.clone(), headers, body: Bytes::new(), acts: false }
    }

    pub fn post(url: &Url, json: String, acts: bool) -> Self {
        let mut request = Self::get(url, "application/json, text/event-stream");
        request.headers.insert(reqwest::header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Self { method: Method::POST, body: json.into(), acts, ..request }
    }

    pub fn with<'a>(mut self, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        add(&mut self.headers, headers)?;
        Ok(self)
    }
}

impl Endpoint {
    pub async fn new(
        server: &Rc<Server>,
        remote: &Remote,
        caller: &Rc<Caller>,
        chores: Chores,
    ) -> Result<Rc<Self>> {
        let url = Url::parse(&remote.url).map_err(|error| Error::usage("invalid_url", error.to_string()))?;
        let endpoint = Self {
            client: network::client(&url, &remote.tls, &caller.environment)?,
            url,
            chores,
            login: Login::new(
                &Server { remote: Some(remote.clone().into()), ..Server::clone(server) },
                caller,
            ),
            server: Rc::clone(server),
            remote: remote.clone(),
            caller: Rc::clone(caller),
            credentials: RefCell::default(),
            token: RefCell::default(),
        };
        endpoint.load_credentials().await?;
        Ok(Rc::new(endpoint))
    }

    async fn load_credentials(&self) -> Result<()> {
        let printed = match &self.remote.headers_helper {
            Some(helper) => helper::run(helper, &self.server.name, &self.remote, &self.caller).await?,
            None => Vec::new(),
        };
        let mut headers = HeaderMap::new();
        add(
            &mut headers,
            self.remote.headers.iter().chain(&printed).map(|(name, value)| (&**name, &**value)),
        )?;
        self.credentials.replace(headers);
        Ok(())
    }

    /// A successful response. A 401 or a step-up 403 proves that nothing ran, so the request goes again if there
    /// are new credentials.
    pub async fn send(&self, request: Request) -> Result<Response, Fault> {
        let mut renewals = 0;
        loop {
            let is_static = self.credentials.borrow().contains_key(AUTHORIZATION);
            let token = if is_static { None } else { self.login.token().await? };
            self.token.borrow_mut().clone_from(&token);
            let response = self.follow(&request, token.as_deref()).await?;
            let code = response.status();
            let challenges =
                response.headers().get_all("www-authenticate").iter().flat_map(HeaderValue::to_str);
            let challenges = challenges.collect::<Vec<_>>().join(", ");
            let challenge = Some(&*challenges).filter(|challenges| !challenges.is_empty());
            let step_up = code == StatusCode::FORBIDDEN && challenges.contains("insufficient_scope");
            if code.is_success() {
                return Ok(response);
            }
            renewals += 1;
            if (code != StatusCode::UNAUTHORIZED && !step_up) || !same_origin(response.url(), &self.url) {
                let mut status = status(response).await;
                secrets::hide(&mut status.body, self.secrets());
                return Err(Fault::Status(Box::new(status)));
            }
            if renewals > MAX_RENEWALS {
                return Err(self.login.give_up(code.as_u16(), challenge).await.into());
            }
            if renewals == 1 && self.remote.headers_helper.is_some() {
                self.load_credentials().await?;
            } else {
                self.login.refused(code.as_u16(), challenge, token.as_deref()).await?;
            }
        }
    }

    /// The entry's secrets, with those of its helper and its login.
    pub fn secrets(&self) -> Vec<String> {
        let (credentials, mut all) =
            (self.credentials.borrow(), self.server.secrets(&self.caller.environment));
        let values = credentials
            .iter()
            .filter_map(|(name, value)| secrets::in_header(name.as_str(), value.to_str().ok()?));
        all.extend(values.map(String::from).chain(self.token.borrow().clone()));
        all
    }

    async fn follow(&self, request: &Request, token: Option<&str>) -> Result<Response, Fault> {
        let (mut url, mut visited) = (request.url.clone(), Vec::new());
        loop {
            let response = self.send_once(request, &url, token).await?;
            let follows = match response.status().as_u16() {
                307 | 308 => true,
                301 | 302 => !request.acts,
                303 => request.method == Method::GET,
                _ => false,
            };
            let location = header(&response, "location").and_then(|location| url.join(location).ok());
            let location = location
                .filter(|next| follows && (next.scheme() == "https" || next.scheme() == url.scheme()));
            visited.push(url);
            // Nothing is posted to one address twice: a loop may be how a server says that it is done.
            match location.filter(|next| !visited.contains(next) && visited.len() <= MAX_REDIRECTS) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
    }

    async fn send_once(&self, request: &Request, url: &Url, token: Option<&str>) -> Result<Response, Fault> {
        let mut outgoing = reqwest::Request::new(request.method.clone(), url.clone());
        let headers = outgoing.headers_mut();
        if same_origin(url, &self.url) {
            *headers = self.credentials_for(url, token)?;
        }
        headers.extend(request.headers.clone());
        if !same_origin(url, &request.url) {
            headers.remove("mcp-session-id");
        }
        if request.method == Method::POST {
            *outgoing.body_mut() = Some(request.body.clone().into());
        }
        // A redirect from http to https needs roots that a client for plain HTTP never loaded.
        let upgraded = (url.scheme() != self.url.scheme())
            .then(|| network::client(url, &self.remote.tls, &self.caller.environment))
            .transpose()?;
        upgraded.as_ref().unwrap_or(&self.client).execute(outgoing).await.map_err(|error| self.unsent(error))
    }

    fn credentials_for(&self, url: &Url, token: Option<&str>) -> Result<HeaderMap> {
        let mut headers = self.credentials.borrow().clone();
        if let Some(token) = token {
            add(&mut headers, [("authorization", &*format!("Bearer {token}"))])?;
        } else if let Some(basic) =
            basic_authorization(&self.url).filter(|_| !headers.contains_key(AUTHORIZATION))
        {
            add(&mut headers, [("authorization", &*basic)])?;
        }
        if headers.is_empty() || network::is_private(url) || self.remote.allow_insecure_http {
            return Ok(headers);
        }
        let message =
            format!("headers for {} would cross the network in clear, over plain HTTP", self.server.name);
        Err(Error::usage("insecure_http", message)
            .suggest(r#"use an https URL, or set "allowInsecureHttp": true in the server's entry"#))
    }

    fn unsent(&self, error: reqwest::Error) -> Fault {
        if !error.is_connect() {
            return super::broken(error);
        }
        let cause = network::cause(error);
        if !cause.contains("certificate") {
            return Fault::NotSent(cause);
        }
        Error::new(Kind::Unreachable, "tls_failed", format!("cannot trust {}: {cause}", self.server.name))
            .suggest("if its CA is private, name the CA's PEM file in the entry's caFile or in SSL_CERT_FILE")
            .into()
    }
}

/// A refresh that is under way may hold the only copy of a rotated token.
impl Drop for Endpoint {
    fn drop(&mut self) {
        let login = self.login.clone();
        self.chores.spawn(async move { login.settle().await });
    }
}

fn same_origin(one: &Url, other: &Url) -> bool {
    (one.scheme(), one.host(), one.port_or_known_default())
        == (other.scheme(), other.host(), other.port_or_known_default())
}

fn add<'a>(map: &mut HeaderMap, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    for (name, value) in headers {
        let (Ok(key), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            let message = format!("the header {:?} has a character that HTTP forbids", text::clip(name, 60));
            return Err(
                Error::usage("invalid_header", message).suggest("remove line breaks and control characters")
            );
        };
        map.insert(key, value);
    }
    Ok(())
}

/// `https://user:password@host/` means Basic authentication.
fn basic_authorization(url: &Url) -> Option<String> {
    use base64::Engine;
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let pair: Vec<u8> = percent_encoding::percent_decode_str(&pair).collect();
    (pair != b":").then(|| format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair)))
}
