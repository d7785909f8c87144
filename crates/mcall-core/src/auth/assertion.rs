//! The signed JWT with which a client proves itself in place of a secret (RFC 7523).

use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use rustls::SignatureScheme as Scheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

use super::record::{now, random_name};
use crate::json::Object;
use crate::{Error, Result, storage};

/// The first that a key can make is its default.
const ALGORITHMS: [(&str, Scheme); 9] = [
    ("RS256", Scheme::RSA_PKCS1_SHA256),
    ("RS384", Scheme::RSA_PKCS1_SHA384),
    ("RS512", Scheme::RSA_PKCS1_SHA512),
    ("PS256", Scheme::RSA_PSS_SHA256),
    ("PS384", Scheme::RSA_PSS_SHA384),
    ("PS512", Scheme::RSA_PSS_SHA512),
    ("ES256", Scheme::ECDSA_NISTP256_SHA256),
    ("ES384", Scheme::ECDSA_NISTP384_SHA384),
    ("EdDSA", Scheme::ED25519),
];

pub fn sign(key_file: &Path, algorithm: Option<&str>, client_id: &str, audience: &str) -> Result<String> {
    let unusable = |reason: &str| {
        Error::usage("invalid_private_key", format!("{} {reason}", key_file.display()))
            .suggest("check the entry's oauth.privateKeyFile and oauth.signingAlgorithm")
    };
    let pem =
        std::fs::read_to_string(key_file).map_err(|error| storage::file_error("read", key_file, &error))?;
    let key = PrivateKeyDer::from_pem_slice(pem.trim_start_matches('\u{feff}').as_bytes())
        .ok()
        .and_then(|der| rustls::crypto::ring::sign::any_supported_type(&der).ok())
        .ok_or_else(|| {
            unusable("holds no unencrypted RSA, P-256, P-384 or Ed25519 private key in PEM form")
        })?;
    let (name, signer) = ALGORITHMS
        .iter()
        .filter(|(name, _)| algorithm.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name)))
        .find_map(|(name, scheme)| Some((*name, key.choose_scheme(&[*scheme])?)))
        .ok_or_else(|| {
            unusable(&format!("holds a key that cannot sign with {}", algorithm.unwrap_or_default()))
        })?;
    let header = Object::new().value("alg", name).value("typ", "JWT");
    let claims = Object::new()
        .value("iss", client_id)
        .value("sub", client_id)
        .value("aud", audience)
        .value("iat", &now())
        .value("exp", &(now() + 300))
        .value("jti", &random_name());
    let message = format!("{}.{}", BASE64.encode(header.finish()), BASE64.encode(claims.finish()));
    let signature =
        signer.sign(message.as_bytes()).map_err(|_| unusable("holds a key that fails to sign"))?;
    let signature = match name {
        "ES256" => fixed_width(&signature, 32),
        "ES384" => fixed_width(&signature, 48),
        _ => signature,
    };
    Ok(format!("{message}.{}", BASE64.encode(signature)))
}

/// An ECDSA signature's two numbers side by side, as a JWT has them, from the DER that our own signer wrote.
fn fixed_width(der: &[u8], width: usize) -> Vec<u8> {
    let (first, second) = der[2..].split_at(2 + usize::from(der[3]));
    let padded = |integer: &[u8]| {
        let digits = [&vec![0; width], &integer[2..]].concat();
        digits[digits.len() - width..].to_vec()
    };
    [padded(first), padded(second)].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_numbers_are_padded_and_sign_bytes_dropped() {
        let der = [0x30, 9, 2, 1, 7, 2, 4, 0, 0x80, 1, 2];
        assert_eq!(super::fixed_width(&der, 3), [0, 0, 7, 0x80, 1, 2]);
    }
}
