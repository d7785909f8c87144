//! Tells a server that refuses its session from one that refuses a request. Many report both alike.

use super::job::{Exposure, Job};
use super::work;
use crate::Kind;
use crate::protocol::{Call, Role};
use crate::transport::{Fault, names_session};

/// Tests a session that the fault casts doubt on: if the list of tools, which it has had before, is refused in the same
/// way, it is given up. The fault becomes `SessionExpired` only if the request cannot have run.
pub async fn examine(job: &Job, fault: Fault) -> Fault {
    let Some(lease) = job.lease() else { return fault };
    let Some(instance) = lease.slot.instance() else { return fault };
    let (connection, exposure) = (&instance.connection, job.exposure.get());
    let is_warm = lease.slot.born < job.began;
    let is_doubtful = match &fault {
        Fault::Status(status) if matches!(status.code.as_u16(), 400 | 404) => true,
        Fault::Status(_) => is_warm && !super::retry::may_pass(&fault),
        Fault::Rpc(error) => is_warm && (fault.rpc_code() == Some(-32000) || names_session(error)),
        // With a login, it is the token that was refused.
        Fault::Final(error) => is_warm && error.kind == Kind::Login && !instance.has_login(),
        _ => false,
    };
    if !is_doubtful || !connection.transport.has_session() || exposure > Exposure::Sent {
        return fault;
    }
    let mut probe = connection.start(&Call { method: "tools/list", ..Call::default() }, Role::Plain);
    if !work::plain_reply(job, &mut probe).await.is_err_and(|second| is_alike(&second, &fault)) {
        return fault;
    }
    lease.slot.retire();
    let was_turned_away = match &fault {
        // A call may itself end its session, so an answer to it counts only if it speaks of the session.
        Fault::Status(status) => {
            matches!(status.code.as_u16(), 400 | 404) && (!status.is_answer || names_session(&status.body))
        }
        other => matches!(other, Fault::Final(_)),
    };
    if was_turned_away || exposure == Exposure::Unsent { Fault::SessionExpired } else { fault }
}

fn is_alike(probed: &Fault, first: &Fault) -> bool {
    match (probed, first) {
        (Fault::SessionExpired, _) => true,
        (Fault::Status(one), Fault::Status(other)) => one.code == other.code,
        (Fault::Rpc(_), Fault::Rpc(_)) => probed.rpc_code() == first.rpc_code(),
        (Fault::Final(one), Fault::Final(other)) => one.kind == other.kind,
        _ => false,
    }
}
