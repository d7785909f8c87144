//! What is kept for one entry. These types are the file format, and hold secrets, so none has `Debug`.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The `WWW-Authenticate` header of the last refusal, which says where to log in.
    pub challenge: Option<String>,
    /// Scopes that refusals have shown to be needed. Every login asks for them, until a logout.
    pub needed_scopes: Vec<String>,
    pub session: Option<Session>,
    /// Logins that wait for their redirect, the oldest first.
    pub pending: Vec<Pending>,
}

/// Who asks which provider for what.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub issuer: Option<String>,
    pub token_url: String,
    pub revocation_url: Option<String>,
    pub resource: String,
    pub scopes: Vec<String>,
    pub client_id: String,
    /// Whether the user gave the client, which then belongs to this issuer alone.
    pub preregistered: bool,
    /// How the provider may want a client secret, the likeliest way first.
    pub secret_methods: Vec<SecretMethod>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretMethod {
    Basic,
    Post,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    /// Random, and the same from a login until the next.
    pub id: String,
    pub terms: Terms,
    pub granted_scopes: Vec<String>,
    /// Seconds since 1970, like `expires_at`.
    pub issued_at: u64,
    pub expires_at: Option<u64>,
    pub renewable: bool,
    /// The provider withdrew the tokens. The client and the scopes still serve the next login.
    pub ended: bool,
    pub secrets: Kept,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Secrets {
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// Absent where the entry holds it.
    pub client_secret: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    Plain(Secrets),
    /// Encrypted with the key that the system keyring holds under this name.
    Sealed {
        key_name: String,
        data: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    pub state: String,
    pub verifier: String,
    pub redirect_url: String,
    /// Whether the provider promised to name itself in the redirect.
    pub names_issuer: bool,
    pub started_at: u64,
    pub terms: Terms,
    pub client_secret: Option<String>,
}

impl Record {
    pub fn live_session(&self) -> Option<&Session> {
        self.session.as_ref().filter(|session| !session.ended)
    }
}

impl Terms {
    /// Servers of 2025-03-26 may publish no issuer.
    pub fn provider(&self) -> &str {
        self.issuer.as_deref().unwrap_or(&self.token_url)
    }
}

impl Session {
    pub fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| now() >= end)
    }

    /// Whether the token is in its last minute, or the last quarter of a shorter life.
    pub fn is_due(&self) -> bool {
        self.expires_at.is_some_and(|end| now() + (end.saturating_sub(self.issued_at) / 4).min(60) >= end)
    }
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs())
}

/// Adds the scopes that `scopes` lacks, in their order.
pub fn add_scopes<T: AsRef<str>>(scopes: &mut Vec<String>, more: impl IntoIterator<Item = T>) {
    let mut known: indexmap::IndexSet<String> = scopes.drain(..).collect();
    for words in more {
        known.extend(words.as_ref().split_whitespace().map(str::to_owned));
    }
    scopes.extend(known);
}

/// 128 random bits as hex digits.
pub fn random_name() -> String {
    format!("{:032x}", u128::from_be_bytes(random_bytes()))
}

pub fn random_bytes<const COUNT: usize>() -> [u8; COUNT] {
    use ring::rand::{SecureRandom, SystemRandom};
    let mut bytes = [0; COUNT];
    SystemRandom::new().fill(&mut bytes).expect("the system gives random bytes");
    bytes
}
