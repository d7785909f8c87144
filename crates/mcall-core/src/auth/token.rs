//! Requests to the token endpoint, for every grant.

use base64::prelude::{BASE64_STANDARD, Engine};
use url::form_urlencoded::{Serializer, byte_serialize};

use super::account::Account;
use super::assertion;
use super::http::{self, Http, Response};
use super::record::{Kept, SecretMethod, Session, Terms, add_scopes, now, random_name};
use crate::json::{self, Members};
use crate::{Error, Kind, Result, text};

/// The client, as it presents itself to its provider.
pub struct Client<'a> {
    pub account: &'a Account,
    pub http: &'a Http,
    pub terms: &'a Terms,
    /// From a registration or a variable; without one, the entry's is used.
    pub secret: Option<&'a str>,
}

pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    pub expires_at: Option<u64>,
    /// Empty where they are those that were asked for.
    pub scopes: Vec<String>,
}

impl Client<'_> {
    /// Asks for tokens. A refusal is a login error whose `oauth_error` detail holds the provider's code.
    pub async fn request(&self, grant: &[(&str, &str)]) -> Result<Tokens> {
        let form = [grant, &[("resource", self.account.resource(self.terms))]].concat();
        let response = self.post(&self.terms.token_url, &form).await?;
        let body = String::from_utf8_lossy(response.body());
        let reply = Members::of(&body);
        match Tokens::read(&reply) {
            Some(tokens) if response.status().is_success() => Ok(tokens),
            _ => Err(self.refusal(response.status(), &reply, grant)?),
        }
    }

    /// Sends a form, without its empty fields, and with the client's proof of who it is.
    pub async fn post(&self, address: &str, form: &[(&str, &str)]) -> Result<Response> {
        let id = ("client_id", self.terms.client_id.as_str());
        if let Some(key_file) = &self.account.remote.oauth.private_key_file {
            let algorithm = self.account.remote.oauth.signing_algorithm.as_deref();
            let signed = assertion::sign(key_file, algorithm, id.1, self.terms.provider())?;
            let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
            return self
                .send(address, &[form, &[id, kind, ("client_assertion", &signed)]].concat(), None)
                .await;
        }
        let Some(secret) = self.secret() else {
            return self.send(address, &[form, &[id]].concat(), None).await;
        };
        let mut response = Response::default();
        for method in &self.terms.secret_methods {
            response = match method {
                SecretMethod::Basic => self.send(address, form, Some(secret)).await?,
                SecretMethod::Post => {
                    self.send(address, &[form, &[id, ("client_secret", secret)]].concat(), None).await?
                }
            };
            let code =
                Members::of(&String::from_utf8_lossy(response.body())).string("error").map(String::from);
            if response.status() != 401
                && !matches!(code.as_deref(), Some("invalid_client" | "invalid_request"))
            {
                break;
            }
        }
        Ok(response)
    }

    fn secret(&self) -> Option<&str> {
        self.secret.or(self
            .account
            .remote
            .oauth
            .client_secret
            .as_deref()
            .filter(|_| self.terms.preregistered))
    }

    async fn send(
        &self,
        address: &str,
        form: &[(&str, &str)],
        basic_secret: Option<&str>,
    ) -> Result<Response> {
        let fields = form.iter().filter(|(_, value)| !value.is_empty());
        let body = Serializer::new(String::new()).extend_pairs(fields).finish();
        let mut request = self.http.request(address, Some(("application/x-www-form-urlencoded", body)))?;
        if let Some(secret) = basic_secret {
            let encode = |part: &str| byte_serialize(part.as_bytes()).collect::<String>();
            let pair =
                BASE64_STANDARD.encode(format!("{}:{}", encode(&self.terms.client_id), encode(secret)));
            let header = format!("Basic {pair}").parse().expect("base64 is a valid header value");
            request.headers_mut().insert("authorization", header);
        }
        self.http.send_following(request).await
    }

    fn refusal(&self, status: ::http::StatusCode, reply: &Members, grant: &[(&str, &str)]) -> Result<Error> {
        let code = reply.string("error").unwrap_or_default();
        let mut cause = match (&*code, reply.string("error_description")) {
            ("", _) => format!("HTTP {status} and no token"),
            (code, Some(description)) => format!("{code} ({description})"),
            (code, None) => code.to_owned(),
        };
        // Providers quote what they refuse.
        let sent = grant.iter().filter(|(name, _)| ["refresh_token", "code", "code_verifier"].contains(name));
        for secret in sent.map(|(_, value)| *value).chain(self.secret()).filter(|secret| !secret.is_empty()) {
            cause = cause.replace(secret, "***");
        }
        let cause = text::clip(&cause, 300);
        // A page in place of a reply comes from something in between, such as a captive portal.
        let unanswered = code.is_empty() && !status.is_client_error();
        if unanswered
            || http::is_outage(status)
            || matches!(&*code, "temporarily_unavailable" | "server_error")
        {
            return Ok(http::unavailable(&self.http.check(&self.terms.token_url)?, &cause));
        }
        let message = format!("the provider of {} gave no token: {cause}", self.account.name);
        let is_name = code.len() <= 40 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let error = Error::new(Kind::Login, "login_refused", message)
            .detail("oauth_error", Some(&*code).filter(|code| is_name && !code.is_empty()));
        let check = |what: &str| format!("{what}, then run: {}", self.account.command("auth"));
        Ok(error.suggest(match &*code {
            "invalid_target" => {
                check("set the entry's oauth.resource to what the provider expects, or to false")
            }
            "invalid_scope" => check("check the entry's oauth.scopes"),
            "invalid_client" if self.terms.preregistered => {
                check("check the client's ID and its secret or key")
            }
            _ => self.account.command("auth"),
        }))
    }
}

/// Whether the provider refused with one of these codes.
pub fn refused_with(error: &Error, codes: &[&str]) -> bool {
    error.find_detail("oauth_error").and_then(json::string).is_some_and(|code| codes.contains(&&*code))
}

impl Tokens {
    /// Forgiving, since a reply that is thrown away may hold the only copy of a rotated token.
    fn read(reply: &Members) -> Option<Self> {
        let present = |name| reply.string(name).filter(|text| !text.is_empty()).map(String::from);
        let lifetime = reply.number("expires_in").or_else(|| present("expires_in")?.parse().ok());
        let mut scopes = Vec::new();
        add_scopes(&mut scopes, reply.string("scope"));
        add_scopes(&mut scopes, reply.items("scope").into_iter().filter_map(json::string));
        Some(Self {
            access: present("access_token").filter(|token| ::http::HeaderValue::from_str(token).is_ok())?,
            refresh: present("refresh_token"),
            // Some providers write 0 for a token that never expires.
            expires_at: lifetime
                .filter(|seconds| *seconds > 0.0)
                .map(|seconds| now().saturating_add(seconds as u64)),
            scopes,
        })
    }

    /// The session that these tokens start.
    pub fn session(&self, terms: Terms, secrets: Kept) -> Session {
        Session {
            id: random_name(),
            granted_scopes: if self.scopes.is_empty() { &terms.scopes } else { &self.scopes }.clone(),
            terms,
            issued_at: now(),
            expires_at: self.expires_at,
            renewable: self.refresh.is_some(),
            ended: false,
            secrets,
        }
    }
}
