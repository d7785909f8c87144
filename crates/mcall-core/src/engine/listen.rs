//! Passes on a server's notifications until the caller leaves, connecting again when the way breaks.

use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::explain::{self, Consequence};
use super::job::{Exposure, Job};
use super::retry::{self, Effect, persist};
use super::slot::Purpose;
use super::{Event, Reply, work};
use crate::json::{self, Members, Object};
use crate::protocol::{Arrival, Call, Connection, Exchange, Role};
use crate::transport::{Fault, Transport};
use crate::{Error, Kind, Result};

pub async fn listen(job: &Job, resources: &[String]) -> Result<Reply> {
    let first = persist(job, Effect::Reads, async || subscribe(job, resources).await).await?;
    let forever = relay_forever(job, resources, first);
    match job.clock.overall_deadline() {
        Some((deadline, _)) => timeout_at(deadline, forever).await.unwrap_or(Ok(Reply::Nothing)),
        None => forever.await,
    }
}

async fn relay_forever(job: &Job, resources: &[String], first: (Rc<Connection>, Exchange)) -> Result<Reply> {
    let (mut subscribed, mut pause) = (Ok(first), job.settings.retry_delay);
    loop {
        let began = Instant::now();
        let fault = match subscribed {
            Ok((connection, exchange)) => relay(job, resources, &connection, exchange).await,
            Err(fault) => fault,
        };
        if !retry::may_pass(&fault) && !matches!(fault, Fault::SessionExpired) {
            return Err(explain::explain(job, fault, Consequence::Unanswered));
        }
        if began.elapsed() > Duration::from_secs(10) {
            pause = job.settings.retry_delay;
        }
        job.trace(|| format!("listening again: {}", explain::cause(&fault)));
        sleep(pause).await;
        pause = (pause * 2).clamp(Duration::from_millis(50), Duration::from_secs(30));
        subscribed = subscribe(job, resources).await;
    }
}

async fn subscribe(job: &Job, resources: &[String]) -> Result<(Rc<Connection>, Exchange), Fault> {
    let connection = Rc::clone(&job.connect(Purpose::Listing).await?.connection);
    job.exposure.set(Exposure::Sent);
    if connection.is_modern() {
        let lists = ["toolsListChanged", "promptsListChanged", "resourcesListChanged"];
        let filter = lists.iter().fold(Object::new(), |filter, list| filter.raw(list, "true"));
        let filter =
            if resources.is_empty() { filter } else { filter.value("resourceSubscriptions", resources) };
        let call = Call {
            method: "subscriptions/listen",
            params: &[("notifications", &filter.finish())],
            ..Call::default()
        };
        let exchange = connection.start(&call, Role::Subscription);
        return Ok((connection, exchange));
    }
    let exchange = connection.observe();
    for uri in resources {
        let call =
            Call { method: "resources/subscribe", params: &[("uri", &json::quote(uri))], ..Call::default() };
        work::plain_reply(job, &mut connection.start(&call, Role::Plain)).await?;
    }
    if is_deaf(&connection) {
        let message = format!("{} offers no stream for notifications", job.server().name);
        return Err(Error::new(Kind::Server, "no_notifications", message)
            .suggest(job.command("tools", &["--refresh"]))
            .into());
    }
    Ok((connection, exchange))
}

/// Returns why it ended.
async fn relay(job: &Job, resources: &[String], connection: &Connection, mut exchange: Exchange) -> Fault {
    loop {
        match timeout(Duration::from_secs(1), exchange.next()).await {
            Ok(Arrival::Notification { method, params }) => {
                let members = Members::of(&params);
                if method == "notifications/subscriptions/acknowledged" {
                    let granted = members.object("notifications").items("resourceSubscriptions");
                    let refused = resources
                        .iter()
                        .filter(|uri| !granted.iter().any(|json| json::string(json).as_deref() == Some(uri)));
                    refused.for_each(|uri| {
                        job.warn(format!("{} will not report changes of {uri}", job.server().name))
                    });
                    continue;
                }
                // A shared connection of the older era also hears what other callers subscribed to.
                let is_ours =
                    |uri: &str| connection.is_modern() || resources.iter().any(|ours| uri.starts_with(ours));
                if method != "notifications/resources/updated"
                    || members.string("uri").is_none_or(|uri| is_ours(&uri))
                {
                    job.emit(Event::Notification { method, params });
                }
            }
            Ok(Arrival::Reply(ended)) => {
                return ended.err().unwrap_or(Fault::Lost("the server ended the subscription".into()));
            }
            Err(_) if is_deaf(connection) => {
                job.lease().inspect(|lease| lease.slot.retire());
                return Fault::Lost("the stream of notifications ended".into());
            }
            Ok(_) | Err(_) => {}
        }
    }
}

fn is_deaf(connection: &Connection) -> bool {
    match &connection.transport {
        Transport::Streamable(http) => !connection.is_modern() && !http.is_listening(),
        Transport::Rest(_) => true,
        Transport::Stdio(_) | Transport::Sse(_) => false,
    }
}
