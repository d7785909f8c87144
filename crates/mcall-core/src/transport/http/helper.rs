//! Runs an entry's `headersHelper`.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;

use crate::config::{HeadersHelper, Remote};
use crate::json::{self, Members};
use crate::system::process::{self, Tree};
use crate::transport::stdio::working_directory;
use crate::{Caller, Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// What the helper prints is secret, so no message repeats it.
pub async fn run(
    helper: &HeadersHelper,
    name: &str,
    remote: &Remote,
    caller: &Caller,
) -> Result<Vec<(String, String)>> {
    let failed = |cause: String| {
        Error::usage("headers_helper_failed", format!("the headersHelper of {name} {cause}"))
            .suggest("run it in a shell: it must print one JSON object of strings within 10 s")
    };
    let mut command = process::shell(&helper.command);
    command.current_dir(working_directory(helper.directory.as_deref(), caller)?);
    command.env_clear().envs(caller.environment.iter());
    command.env("CLAUDE_CODE_MCP_SERVER_NAME", name).env("CLAUDE_CODE_MCP_SERVER_URL", &remote.url);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut output = String::new();
    let finished = async {
        let mut tree = Tree::spawn(&mut command)?;
        tree.child.stdout.take().expect("piped").take(1 << 20).read_to_string(&mut output).await?;
        tree.child.wait().await
    };
    match tokio::time::timeout(TIME_LIMIT, finished).await {
        Err(_) => return Err(failed("did not finish in 10 s".into())),
        Ok(Err(error)) => return Err(failed(format!("could not be run: {error}"))),
        Ok(Ok(status)) if !status.success() => return Err(failed(format!("failed ({status})"))),
        Ok(Ok(_)) => {}
    }
    let headers = Members::parse(output.trim_start_matches('\u{feff}')).ok().and_then(|headers| {
        headers.0.into_iter().map(|(name, value)| Some((name.into(), json::string(value)?.into()))).collect()
    });
    headers.ok_or_else(|| failed("did not print a JSON object of strings".into()))
}
