//! HTTP clients that use the caller's proxies and the entry's certificates.

use std::path::Path;
use std::time::Duration;

use reqwest::{Certificate, Identity, NoProxy, Proxy, Url};

use crate::caller::Environment;
use crate::config::Tls;
use crate::{Error, Kind, Result};

/// The caller's variables that decide how a host is reached.
pub const VARIABLES: [&str; 10] = [
    "https_proxy",
    "HTTPS_PROXY",
    "http_proxy",
    "HTTP_PROXY",
    "all_proxy",
    "ALL_PROXY",
    "no_proxy",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// A client for `url`'s scheme. It follows no redirect: its user decides which headers may go along.
pub fn client(url: &Url, tls: &Tls, environment: &Environment) -> Result<reqwest::Client> {
    #[allow(deprecated, reason = "aws-lc adds post-quantum key exchange, but runs its set-up at every start")]
    let provider = rustls::crypto::ring::default_provider();
    // Fails only where a provider is installed already.
    let _ = provider.install_default();
    crate::system::prepare_name_lookup();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("mcall/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(15))
        .no_proxy();
    let proxy = proxy(url, environment)?;
    // Reading the system's roots takes milliseconds and megabytes, which a local server should not cost.
    builder = if url.scheme() == "https" || proxy.is_some() {
        with_certificates(builder, tls, environment)?
    } else {
        builder.tls_certs_only([])
    };
    if let Some(proxy) = proxy {
        builder = builder.proxy(proxy);
    }
    builder.build().map_err(|error| {
        Error::new(Kind::Unreachable, "tls_setup", format!("cannot set up TLS: {}", cause(error)))
            .suggest("install the system's CA certificates, or name a PEM file in the entry's caFile")
    })
}

fn proxy(url: &Url, environment: &Environment) -> Result<Option<Proxy>> {
    let either = |name: &str| environment.text(name).or_else(|| environment.text(&name.to_uppercase()));
    let own = format!("{}_proxy", url.scheme());
    let Some(address) = either(&own).or_else(|| either("all_proxy")) else { return Ok(None) };
    // A proxy would see a local server's headers in clear, and could not reach it anyway.
    if url.scheme() == "http" && is_loopback(url) {
        return Ok(None);
    }
    let proxy = Proxy::all(address).map_err(|_| {
        Error::usage("invalid_variable", format!("{} or ALL_PROXY is not a proxy's URL", own.to_uppercase()))
            .suggest("set it to a URL such as http://proxy.example:3128, or unset it")
    })?;
    Ok(Some(proxy.no_proxy(either("no_proxy").and_then(NoProxy::from_string))))
}

fn with_certificates(
    mut builder: reqwest::ClientBuilder,
    tls: &Tls,
    environment: &Environment,
) -> Result<reqwest::ClientBuilder> {
    let own_roots = match &tls.ca_file {
        Some(path) => Certificate::from_pem_bundle(&read(path)?)
            .ok()
            .filter(|roots| !roots.is_empty())
            .ok_or_else(|| not_pem(path, "a certificate"))?,
        None => Vec::new(),
    };
    let (file, directory) = (environment.path("SSL_CERT_FILE"), environment.path("SSL_CERT_DIR"));
    builder = if file.is_some() || directory.is_some() {
        let named = rustls_native_certs::load_certs_from_paths(file, directory).certs;
        builder.tls_certs_only(named.iter().flat_map(|der| Certificate::from_der(der)).chain(own_roots))
    } else {
        builder.tls_certs_merge(own_roots)
    };
    if let Some(path) = &tls.client_cert {
        let key = tls.client_key.as_deref().map(read).transpose()?.unwrap_or_default();
        let identity = Identity::from_pem(&[read(path)?, key].join(&b'\n'));
        builder =
            builder.identity(identity.map_err(|_| not_pem(path, "a certificate with its private key"))?);
    }
    Ok(builder)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    crate::config::read_text(path).map(String::into_bytes)
}

fn not_pem(path: &Path, expected: &str) -> Error {
    Error::usage("invalid_certificate", format!("{} does not hold {expected} in PEM form", path.display()))
        .suggest("check the entry's caFile, clientCert and clientKey")
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Whether a secret sent to `url` stays out of sight on the way.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// The deepest cause, which is the one that says what happened. The URL is left out: it may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut deepest: &dyn std::error::Error = &error;
    while let Some(source) = deepest.source() {
        deepest = source;
    }
    deepest.to_string()
}
