//! Finds the era that a server speaks, on one connection.
//!
//! A server of both eras keeps the one of its first request, and may take any time to start. So a probe that
//! stays unanswered is never given up: `initialize` is sent beside it, and the first telling answer decides.

use std::rc::Rc;
use std::time::Duration;

use super::connection::{Agreement, CLIENT_INFO};
use super::{Call, Connection, Exchange, LEGACY, MODERN, Role, code};
use crate::json::{self, Members};
use crate::transport::{Fault, Transport};
use crate::{Error, Kind};

pub async fn probe_first(connection: &Rc<Connection>, silence: Duration) -> Result<(), Fault> {
    let mut probe = discover(connection);
    let mut greeting = None;
    let probed = match tokio::time::timeout(silence, probe.reply()).await {
        Ok(probed) => probed,
        Err(_) => tokio::select! {
            biased;
            probed = probe.reply() => probed,
            greeted = greeting.insert(initialize(connection)).reply() => return after_initialize(connection, greeted).await,
        },
    };
    if after_discover(connection, probed).await? {
        return Ok(());
    }
    let greeted = greeting.unwrap_or_else(|| initialize(connection)).reply().await;
    after_initialize(connection, greeted).await
}

pub async fn initialize_first(connection: &Rc<Connection>) -> Result<(), Fault> {
    let greeted = initialize(connection).reply().await;
    after_initialize(connection, greeted).await
}

fn discover(connection: &Rc<Connection>) -> Exchange {
    connection.start(&Call { method: "server/discover", ..Call::default() }, Role::Plain)
}

fn initialize(connection: &Rc<Connection>) -> Exchange {
    let (version, capabilities) = (json::quote(LEGACY[0]), connection.capabilities(false));
    let params =
        &[("protocolVersion", &*version), ("capabilities", &*capabilities), ("clientInfo", CLIENT_INFO)];
    connection.start(&Call { method: "initialize", params, ..Call::default() }, Role::Plain)
}

/// Whether the server is modern; if not, `initialize` is next.
async fn after_discover(
    connection: &Rc<Connection>,
    mut probed: Result<String, Fault>,
) -> Result<bool, Fault> {
    if probed.as_ref().is_err_and(|fault| supported(fault).iter().any(|version| version == MODERN)) {
        probed = discover(connection).reply().await;
    }
    match probed {
        Ok(result) => {
            let result = Members::of(&result);
            let modern = result.items("supportedVersions").contains(&&*json::quote(MODERN));
            if modern {
                agree(connection, MODERN, &result);
            }
            Ok(modern)
        }
        Err(fault) if says_try_older(connection, &fault) => Ok(false),
        Err(fault) => Err(fault),
    }
}

fn says_try_older(connection: &Connection, fault: &Fault) -> bool {
    match fault {
        _ if matches!(fault.rpc_code(), Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY)) => false,
        Fault::Rpc(_) => true,
        // Some older servers fail with a 500 on a method that they do not know.
        Fault::Status(status) => !matches!(status.code.as_u16(), 401 | 403 | 429 | 502..=504),
        Fault::Lost(_) => connection.closed_because().is_none(),
        _ => false,
    }
}

async fn after_initialize(connection: &Rc<Connection>, greeted: Result<String, Fault>) -> Result<(), Fault> {
    let result = match greeted {
        Ok(result) => result,
        Err(fault) if fault.rpc_code() == Some(code::UNSUPPORTED_VERSION) => {
            let probed = discover(connection).reply().await;
            let modern = after_discover(connection, probed).await?;
            return if modern { Ok(()) } else { Err(no_common_version(&supported(&fault))) };
        }
        Err(fault) => return Err(fault),
    };
    let result = Members::of(&result);
    let version = result.string("protocolVersion").unwrap_or(LEGACY[3].into());
    // Dates sort as text. The revisions before 2024-11-05 differ in nothing that a client of tools uses.
    if *version > *MODERN {
        return Err(no_common_version(&[version.into()]));
    }
    let version = if version == MODERN { LEGACY[0] } else { &version };
    agree(connection, version, &result);
    let streamable = match &connection.transport {
        Transport::Streamable(http) => Some(http),
        _ => None,
    };
    streamable.inspect(|http| http.set_legacy_version(version));
    match connection.notify("notifications/initialized").await {
        // A server that dislikes the notification may serve all the same.
        Err(fault) if !matches!(fault.status(), Some(400 | 405)) => return Err(fault),
        _ => {}
    }
    if let Some(http) = streamable {
        http.listen().await;
    }
    Ok(())
}

pub fn agree(connection: &Connection, version: &str, result: &Members<'_>) {
    connection.agreement.get_or_init(|| Agreement {
        version: version.to_owned(),
        capabilities: result.get("capabilities").unwrap_or("{}").to_owned(),
        instructions: result.string("instructions").unwrap_or_default().into_owned(),
    });
}

/// The versions that an "unsupported version" error offers.
fn supported(fault: &Fault) -> Vec<String> {
    let error = fault.rpc_error().filter(|_| fault.rpc_code() == Some(code::UNSUPPORTED_VERSION));
    let versions = Members::of(error.unwrap_or_default()).object("data").items("supported");
    versions.into_iter().filter_map(json::string).map(String::from).collect()
}

fn no_common_version(theirs: &[String]) -> Fault {
    let message = format!("the server speaks no revision of MCP from {} to {MODERN}", LEGACY[3]);
    Error::new(Kind::Unreachable, "unsupported_protocol", message)
        .detail("supported", theirs)
        .suggest("upgrade mcall")
        .into()
}
