//! Decides whether a request that failed is sent again. A call goes again only if it provably did not run.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::explain::{self, Consequence};
use super::job::{Exposure, Job};
use super::refusal;
use crate::protocol::code;
use crate::transport::Fault;
use crate::{Kind, Result, text};

/// A server that asks for a longer pause gets an error at once, which names it.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// A listing or a read: repeating it is harmless.
    Reads,
    /// A tool call.
    Acts,
}

/// Runs `attempt` until it succeeds or must not be tried again.
pub async fn persist<T>(job: &Job, effect: Effect, attempt: impl AsyncFn() -> Result<T, Fault>) -> Result<T> {
    let (mut retries, mut renewed, mut may_have_run) = (0, false, false);
    loop {
        job.exposure.set(Exposure::Unsent);
        let fault = match attempt().await {
            Ok(value) => return Ok(value),
            Err(fault) => Box::pin(refusal::examine(job, fault)).await,
        };
        let exposure = job.exposure.get();
        let stale = is_stale(&fault);
        let arrived = match exposure {
            Exposure::Unsent => false,
            Exposure::Sent => !stale && !was_turned_away(&fault),
            Exposure::Running | Exposure::Begun => true,
        };
        may_have_run |= arrived && effect == Effect::Acts;
        let repeatable =
            !arrived || (exposure != Exposure::Begun && (effect == Effect::Reads || job.options.retry));

        if stale || casts_doubt_on_connection(job, &fault) {
            job.lease().inspect(|lease| lease.slot.retire());
        }
        if repeatable && stale && !std::mem::replace(&mut renewed, true) {
            job.trace(|| format!("connecting again: {}", explain::cause(&fault)));
            continue;
        }
        if job.options.retry {
            job.clock.restart();
        }
        if let Some(pause) = pause(job, &fault, retries).filter(|_| repeatable) {
            job.trace(|| {
                format!("trying again in {}: {}", text::show_duration(pause), explain::cause(&fault))
            });
            retries += 1;
            sleep(pause).await;
            continue;
        }
        let consequence = match (may_have_run, arrived) {
            (true, false) => Consequence::RanEarlier,
            (_, true) if effect == Effect::Acts => Consequence::MayHaveRun,
            (_, true) => Consequence::Unanswered,
            (false, false) => Consequence::NothingRan,
        };
        return Err(explain::explain(job, fault, consequence));
    }
}

/// Whether the server refused because what the connection knew of it is out of date: its session, its protocol
/// version or a tool's headers. A new connection learns all three.
fn is_stale(fault: &Fault) -> bool {
    // Only with this status is it the HTTP layer's refusal, and not an error that a tool passes on.
    let is_refusal = fault.status() == Some(400)
        && matches!(fault.rpc_code(), Some(code::HEADER_MISMATCH | code::UNSUPPORTED_VERSION));
    is_refusal || matches!(fault, Fault::SessionExpired)
}

/// Whether a fresh connection might do better. One that holds a session's state is not given up lightly.
fn casts_doubt_on_connection(job: &Job, fault: &Fault) -> bool {
    let instance = job.lease().and_then(|lease| lease.slot.instance());
    let has_session = instance.is_some_and(|instance| instance.connection.transport.has_session());
    match fault {
        Fault::NotSent(_) => job.server().program.is_some(),
        // Only `refusal::examine` gives a session up.
        _ => matches!(fault.status(), Some(400 | 404 | 405)) && !has_session,
    }
}

/// Whether the transport's facts prove that the server did not take the request. Text proves nothing.
fn was_turned_away(fault: &Fault) -> bool {
    match fault {
        Fault::NotSent(_) => true,
        Fault::Final(error) => matches!(error.kind, Kind::Usage | Kind::Unreachable | Kind::Login),
        _ => matches!(fault.status(), Some(401 | 429)),
    }
}

pub fn may_pass(fault: &Fault) -> bool {
    matches!(fault, Fault::NotSent(_) | Fault::Lost(_) | Fault::TimedOut(_))
        || matches!(fault.status(), Some(429 | 502..=504))
}

/// How long to wait before the next try, if the fault may pass and the limits allow one.
fn pause(job: &Job, fault: &Fault, retries: u32) -> Option<Duration> {
    // A server that is down should not hold up the list of all the others.
    let allowed = job.settings.max_retries.min(if job.options.survey { 1 } else { u32::MAX });
    let backoff = job.settings.retry_delay.saturating_mul(1 << retries.min(16)).min(Duration::from_secs(10));
    let mut pause = backoff.mul_f64(0.75 + fastrand::f64() / 2.0);
    if let Fault::Status(status) = fault {
        pause = pause.max(status.retry_after.unwrap_or_default());
    }
    let in_time =
        || job.clock.overall_deadline().is_none_or(|(deadline, _)| Instant::now() + pause < deadline);
    (may_pass(fault) && retries < allowed && pause <= LONGEST_PAUSE && in_time()).then_some(pause)
}
