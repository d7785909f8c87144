//! The system keyring, through libsecret's `secret-tool`.
//!
//! It holds a key that encrypts the tokens, not the tokens: a refresh then only writes a file, so a keyring
//! that locks or hangs cannot lose a rotated token, and its limits on length do not apply.

use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use tokio::io::AsyncWriteExt;

use super::record::{Kept, Secrets, random_bytes, random_name};
use crate::caller::Environment;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Key {
    pub name: String,
    bytes: [u8; 32],
}

impl Key {
    /// A new key, if a keyring takes it and gives it back.
    pub async fn create(environment: &Environment) -> Option<Self> {
        if environment.switch("MCALL_KEYRING") == Some(false) {
            return None;
        }
        let name = random_name();
        let secret = BASE64_STANDARD.encode(random_bytes::<32>());
        secret_tool(&["store", "--label=mcall login"], &name, &secret, environment).await?;
        Self::find(&name, environment).await
    }

    pub async fn find(name: &str, environment: &Environment) -> Option<Self> {
        let secret = secret_tool(&["lookup"], name, "", environment).await?;
        let bytes = BASE64_STANDARD.decode(secret.trim_ascii()).ok()?.try_into().ok()?;
        Some(Self { name: name.to_owned(), bytes })
    }

    pub fn seal(&self, secrets: &Secrets) -> Kept {
        let nonce = random_bytes();
        let mut data = serde_json::to_vec(secrets).expect("secrets are plain data");
        self.cipher()
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut data)
            .expect("tokens are far below the cipher's limit");
        Kept::Sealed { key_name: self.name.clone(), data: BASE64_STANDARD.encode([&nonce, &*data].concat()) }
    }

    pub fn open(&self, data: &str) -> Option<Secrets> {
        let mut data = BASE64_STANDARD.decode(data).ok()?;
        let (nonce, sealed) = data.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        serde_json::from_slice(self.cipher().open_in_place(nonce, Aad::empty(), sealed).ok()?).ok()
    }

    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &self.bytes).expect("the key has 32 bytes"))
    }
}

/// Removes the key of secrets that are gone. One that stays behind opens nothing.
pub async fn discard(secrets: &Kept, environment: &Environment) {
    if let Kept::Sealed { key_name, .. } = secrets {
        secret_tool(&["clear"], key_name, "", environment).await;
    }
}

async fn secret_tool(action: &[&str], name: &str, input: &str, environment: &Environment) -> Option<Vec<u8>> {
    // Without a bus, the tool would try to start one.
    environment.text("DBUS_SESSION_BUS_ADDRESS")?;
    let mut child = tokio::process::Command::new("secret-tool")
        .args(action)
        .args(["service", "mcall", "key", name])
        .env_clear()
        .envs(environment.iter())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .ok()?;
    child.stdin.take()?.write_all(input.as_bytes()).await.ok()?;
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.ok()?.ok()?;
    output.status.success().then_some(output.stdout)
}
