//! Fetches the one model that mcall knows by name.

use std::path::Path;
use std::pin::pin;
use std::time::{Duration, Instant};

use reqwest::{Response, Url, header};
use sha2::{Digest, Sha256};

use super::{CONFIG, Progress, VARIABLE, VOCABULARY, WEIGHTS};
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
const TICK: Duration = Duration::from_millis(250);

/// Makes sure that `folder` has the model's files.
pub fn ensure(folder: &Path, environment: &Environment, progress: Progress) -> Result<()> {
    let hub = environment.text("HF_ENDPOINT").unwrap_or("https://huggingface.co").trim_end_matches('/');
    for (name, size, digest) in FILES {
        let path = folder.join(name);
        if path.metadata().is_ok_and(|file| file.len() == size as u64) {
            continue;
        }
        let mut download = Download { name, size, bytes: Vec::with_capacity(size), environment, progress };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| failure(name, error))?.block_on(download.fetch(hub))?;
        if format!("{:x}", Sha256::digest(&download.bytes)) != digest {
            return Err(failure(name, "it is not the file that this version of mcall expects"));
        }
        storage::save(&path, &download.bytes).map_err(|error| storage::file_error("write", &path, &error))?;
    }
    Ok(())
}

struct Download<'a> {
    name: &'a str,
    size: usize,
    bytes: Vec<u8>,
    environment: &'a Environment,
    progress: Progress<'a>,
}

impl Download<'_> {
    /// Stops early if the body is longer than it should be.
    async fn fetch(&mut self, hub: &str) -> Result<()> {
        let url = Url::parse(&format!("{hub}/{REPOSITORY}/resolve/main/{}", self.name));
        let mut response =
            self.follow(url.map_err(|_| failure(self.name, "HF_ENDPOINT is not a URL"))?).await?;
        while self.bytes.len() <= self.size
            && let Some(chunk) = self.wait(response.chunk()).await?
        {
            self.bytes.extend_from_slice(&chunk);
        }
        Ok(())
    }

    async fn follow(&mut self, mut url: Url) -> Result<Response> {
        for _ in 0..=MOST_REDIRECTS {
            let client = network::client(&url, &Tls::default(), self.environment)?;
            let response = self.wait(client.get(url.clone()).send()).await?;
            let location = response.headers().get(header::LOCATION);
            match (response.status(), location.and_then(|value| url.join(value.to_str().ok()?).ok())) {
                (status, _) if status.is_success() => return Ok(response),
                (status, Some(next)) if status.is_redirection() => url = next,
                (status, _) => return Err(failure(self.name, format!("the answer was {status}"))),
            }
        }
        Err(failure(self.name, "too many redirects"))
    }

    /// Reports progress also while nothing comes, so that the user can give up.
    async fn wait<T>(&mut self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let (mut step, begun) = (pin!(step), Instant::now());
        while begun.elapsed() < LONGEST_SILENCE {
            (self.progress)("downloading the model", self.bytes.len(), self.size)?;
            if let Ok(done) = tokio::time::timeout(TICK, &mut step).await {
                return done.map_err(|error| failure(self.name, network::cause(error)));
            }
        }
        Err(failure(self.name, "no answer came"))
    }
}

fn failure(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Kind::Unreachable,
        "model_download",
        format!("cannot download {name} of {REPOSITORY}: {cause}"),
    )
    .suggest(format!("set {VARIABLE} to a folder that holds the model, or unset it to search by words"))
}
