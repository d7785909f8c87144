//! Tells a server that refuses its session from one that refuses a request. Many report both alike.

use std::rc::Rc;
use std::time::Duration;

use super::job::{Exposure, Job};
use crate::Kind;
use crate::protocol::{Call, Connection, Dial, Role, dial};
use crate::transport::{Fault, disowns_session};

/// The longest that the test of a session may hold up an error.
const PATIENCE: Duration = Duration::from_secs(3);

/// Tests a session that the fault casts doubt on, and gives it up if it is dead. The fault becomes `SessionExpired`
/// only if the request was turned away with it.
pub async fn examine(job: &Job, fault: Fault) -> Fault {
    let Some(lease) = job.lease() else { return fault };
    let Some(instance) = lease.slot.instance() else { return fault };
    let (connection, exposure) = (&instance.connection, job.exposure.get());
    let is_warm = lease.slot.born < job.began;
    let is_doubtful = match &fault {
        _ if is_usual_refusal(&fault) => true,
        Fault::Status(_) => is_warm && !super::retry::may_pass(&fault),
        Fault::Rpc(error) => is_warm && (fault.rpc_code() == Some(-32000) || disowns_session(error)),
        // With a login, it is the token that was refused.
        Fault::Final(error) => is_warm && error.kind == Kind::Login && !instance.has_login(),
        _ => false,
    };
    if !is_doubtful
        || !connection.transport.has_session()
        || !matches!(exposure, Exposure::Unsent | Exposure::Sent)
    {
        return fault;
    }
    if tokio::time::timeout(PATIENCE, is_dead(connection, &fault, &lease.slot.dial)).await != Ok(true) {
        return fault;
    }
    lease.slot.retire();
    let went_with_session = match &fault {
        _ if exposure == Exposure::Unsent => true,
        // A call may itself end its session, which is the likelier cause for one that has only just begun.
        Fault::Status(status) if is_usual_refusal(&fault) => {
            disowns_session(&status.body) || !status.is_answer && (is_warm || status.code == 404)
        }
        other => matches!(other, Fault::Final(_)),
    };
    if went_with_session { Fault::SessionExpired } else { fault }
}

/// The specification's status for an unknown session, or that of the SDKs' examples.
fn is_usual_refusal(fault: &Fault) -> bool {
    matches!(fault.status(), Some(400 | 404))
}

/// Whether the list of tools, which the session has had before, now gets the same fault. An unusual one may be an
/// outage that the session will survive, so then a new session must do better.
async fn is_dead(connection: &Rc<Connection>, fault: &Fault, way: &Dial) -> bool {
    if !list(connection).await.is_err_and(|again| is_alike(&again, fault)) {
        return false;
    }
    if is_usual_refusal(fault) || way.server.program.is_some() {
        return true;
    }
    let Ok(fresh) = dial(way).await else { return false };
    list(&fresh).await.is_ok()
}

async fn list(connection: &Rc<Connection>) -> Result<String, Fault> {
    connection.start(&Call { method: "tools/list", ..Call::default() }, Role::Plain).reply().await
}

fn is_alike(again: &Fault, first: &Fault) -> bool {
    match (again, first) {
        (Fault::SessionExpired, _) => true,
        (Fault::Status(one), Fault::Status(other)) => one.code == other.code,
        (Fault::Rpc(_), Fault::Rpc(_)) => again.rpc_code() == first.rpc_code(),
        (Fault::Final(one), Fault::Final(other)) => one.kind == other.kind,
        _ => false,
    }
}
