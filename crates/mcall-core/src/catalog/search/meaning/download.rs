//! Fetches the one model that mcall knows by name.

use std::path::Path;
use std::time::Duration;

use reqwest::{Response, Url, header};
use sha2::{Digest, Sha256};

use super::{CONFIG, Progress, VARIABLE, VOCABULARY, WEIGHTS, Work};
use crate::caller::Environment;
use crate::config::Tls;
use crate::{Error, Kind, Result, network, storage};

pub const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Each file's size and SHA-256: what was measured is what runs.
const FILES: [(&str, usize, &str); 3] = [
    (CONFIG, 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
    (VOCABULARY, 231_508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
    (WEIGHTS, 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];
const MOST_REDIRECTS: usize = 5;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Makes sure that `folder` has the model's files.
pub fn ensure(folder: &Path, environment: &Environment, progress: Progress) -> Result<()> {
    let hub = environment.text("HF_ENDPOINT").unwrap_or("https://huggingface.co").trim_end_matches('/');
    for (name, size, digest) in FILES {
        let path = folder.join(name);
        if path.metadata().is_ok_and(|file| file.len() == size as u64) {
            continue;
        }
        let address = format!("{hub}/{REPOSITORY}/resolve/main/{name}");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let bytes = runtime
            .map_err(|error| error.to_string())
            .and_then(|runtime| runtime.block_on(fetch(&address, size, environment, progress)))
            .map_err(|cause| failure(name, &cause))?;
        if format!("{:x}", Sha256::digest(&bytes)) != digest {
            return Err(failure(name, "it is not the file that this version of mcall expects"));
        }
        storage::save(&path, &bytes).map_err(|error| storage::file_error("write", &path, &error))?;
    }
    Ok(())
}

/// The body, or its start if it is longer than `size`.
async fn fetch(
    address: &str,
    size: usize,
    environment: &Environment,
    progress: Progress<'_>,
) -> Result<Vec<u8>, String> {
    let mut response = follow(address, environment).await?;
    let mut bytes = Vec::with_capacity(size);
    while bytes.len() <= size
        && let Some(chunk) = patiently(response.chunk()).await?
    {
        bytes.extend_from_slice(&chunk);
        progress(Work::Downloading, bytes.len() as u64, size as u64);
    }
    Ok(bytes)
}

async fn follow(address: &str, environment: &Environment) -> Result<Response, String> {
    let mut url = Url::parse(address).map_err(|_| "HF_ENDPOINT is not a URL")?;
    for _ in 0..=MOST_REDIRECTS {
        let client =
            network::client(&url, &Tls::default(), environment).map_err(|error| error.to_string())?;
        let response = patiently(client.get(url.clone()).send()).await?;
        let location =
            response.headers().get(header::LOCATION).and_then(|value| url.join(value.to_str().ok()?).ok());
        match (response.status(), location) {
            (status, _) if status.is_success() => return Ok(response),
            (status, Some(next)) if status.is_redirection() => url = next,
            (status, _) => return Err(format!("the answer was {status}")),
        }
    }
    Err("too many redirects".into())
}

async fn patiently<T>(step: impl Future<Output = reqwest::Result<T>>) -> Result<T, String> {
    tokio::time::timeout(LONGEST_SILENCE, step).await.map_err(|_| "no answer came")?.map_err(network::cause)
}

fn failure(name: &str, cause: &str) -> Error {
    Error::new(
        Kind::Unreachable,
        "model_download",
        format!("cannot download {name} of {REPOSITORY}: {cause}"),
    )
    .suggest(format!("set {VARIABLE} to a folder that holds the model, or unset it to search by words"))
}
