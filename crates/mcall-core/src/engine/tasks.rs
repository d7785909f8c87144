//! Calls that outlive their request: the tasks extension of 2026-07-28, and the core tasks of 2025-11-25.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::instance::Instance;
use super::job::{Exposure, Job};
use super::slot::Purpose;
use super::{Event, Reply, TaskAction, explain, work};
use crate::catalog::Tool;
use crate::json::{self, Members, Object};
use crate::outcome::Outcome;
use crate::protocol::{Call, Connection, Exchange, Role, code};
use crate::transport::Fault;
use crate::{Error, Kind};

/// Under 2025-11-25 it is the client that makes a call a task.
pub fn must_ask_for_one(connection: &Connection, tool: &Tool, detach: bool) -> bool {
    if connection.is_modern() || !connection.offers(&["tasks", "requests", "tools", "call"]) {
        return false;
    }
    match Members::of(&tool.definition).object("execution").string("taskSupport").as_deref() {
        Some("required") => true,
        Some("optional") => detach,
        _ => false,
    }
}

pub fn detach(job: &Job, instance: &Instance, task: &str) -> Reply {
    if !job.engine.is_daemon() && instance.connection.process_id().is_some() {
        job.warn("without the daemon, the server and its task end with this command".into());
    }
    Reply::Task { id: id_of(task) }
}

/// Waits for a task that this job began, and cancels it if the job gives up.
pub async fn await_own(job: &Job, instance: &Instance, created: &str) -> Result<String, Fault> {
    struct CancelOnDrop<'a>(Option<&'a Task<'a>>);

    impl Drop for CancelOnDrop<'_> {
        fn drop(&mut self) {
            if let Some(task) = self.0 {
                let mut cancel = task.start("tasks/cancel", None, Role::Plain);
                task.connection.finish_before_closing(async move { cancel.reply().await });
            }
        }
    }

    let task = Task { job, connection: &instance.connection, id: &id_of(created) };
    let mut guard = CancelOnDrop(Some(&task));
    let result = task.wait(Some(created)).await;
    if !matches!(result, Err(Fault::TimedOut(_))) {
        guard.0 = None;
    }
    result.map_err(|fault| match fault {
        Fault::TimedOut(_) => fault,
        Fault::Final(error) if error.kind == Kind::Server => error.into(),
        _ => {
            let message =
                format!("lost sight of the task, which may still be running: {}", explain::cause(&fault));
            let error = Error::new(Kind::Unknown, "no_answer", message).detail("task", task.id);
            error.suggest(job.command("task", &[task.id, "--wait"])).into()
        }
    })
}

pub async fn manage(job: &Job, id: &str, action: TaskAction) -> Result<Reply, Fault> {
    let task = Task { job, connection: &job.connect(Purpose::Call).await?.connection.clone(), id };
    job.clock.begin_work();
    job.exposure.set(Exposure::Sent);
    if action == TaskAction::Wait {
        return Ok(Reply::Result(Outcome { json: task.wait(None).await?, wraps_result: false }));
    }
    if action == TaskAction::Cancel {
        task.ask("tasks/cancel", None).await?;
    }
    Ok(Reply::Json(task.ask("tasks/get", None).await?))
}

fn id_of(task: &str) -> String {
    Members::of(task).string("taskId").unwrap_or_default().into_owned()
}

struct Task<'a> {
    job: &'a Job,
    connection: &'a Rc<Connection>,
    id: &'a str,
}

impl Task<'_> {
    async fn wait(&self, created: Option<&str>) -> Result<String, Fault> {
        let (mut answered, mut shown, mut rounds) = (HashSet::new(), None, 0);
        if let Some(created) = created.map(Members::of) {
            self.show(&created, &mut shown);
            if created.string("status").is_none_or(|status| status == "working") {
                self.pause(&created).await?;
            }
        }
        loop {
            let state = self.poll().await?;
            let state = Members::of(&state);
            self.job.clock.note_progress();
            match (state.string("status").as_deref().unwrap_or("working"), self.connection.is_modern()) {
                ("cancelled", _) => return Err(self.ended("task_cancelled", "was cancelled", &state)),
                ("completed", true) => return Ok(state.get("result").unwrap_or("{}").to_owned()),
                ("failed", true) => {
                    return Err(state.get("error").map_or_else(
                        || self.ended("task_failed", "failed", &state),
                        |error| explain::reported(self.job, error).into(),
                    ));
                }
                ("input_required", true) => {
                    // A poll can still show a request that has been answered.
                    let mut requests = state.object("inputRequests");
                    requests.0.retain(|(key, _)| answered.insert(key.to_string()));
                    if !requests.0.is_empty() {
                        rounds += 1;
                        if rounds > work::MAX_ROUNDS {
                            return Err(work::too_many_rounds(self.job));
                        }
                        let responses = work::respond(self.job, self.connection, &requests).await?;
                        self.ask("tasks/update", Some(("inputResponses", &responses))).await?;
                        continue;
                    }
                }
                // `tasks/result` waits for the end, and carries the server's questions meanwhile.
                ("completed" | "failed" | "input_required", false) => {
                    return match work::reply(self.job, &mut self.start("tasks/result", None, Role::Work))
                        .await
                    {
                        Err(Fault::Rpc(error)) => Err(explain::reported(self.job, &error).into()),
                        result => result,
                    };
                }
                _ => self.show(&state, &mut shown),
            }
            self.pause(&state).await?;
        }
    }

    /// A poll changes nothing, so a passing fault need not end the wait.
    async fn poll(&self) -> Result<String, Fault> {
        for _ in 0..self.job.settings.max_retries {
            match self.ask("tasks/get", None).await {
                Err(fault)
                    if (super::retry::may_pass(&fault) || fault.rpc_code() == Some(code::INTERNAL_ERROR))
                        && self.connection.closed_because().is_none() =>
                {
                    self.pause(&Members::default()).await?;
                }
                polled => return polled,
            }
        }
        self.ask("tasks/get", None).await
    }

    async fn pause(&self, state: &Members<'_>) -> Result<(), Fault> {
        let millis = state.number("pollIntervalMs").or_else(|| state.number("pollInterval")).unwrap_or(500.0);
        let until = Instant::now() + Duration::from_secs_f64(millis.clamp(10.0, 60_000.0) / 1e3);
        let (deadline, limit) = self.job.clock.work_deadline();
        sleep_until(until.min(deadline)).await;
        if deadline <= until { Err(Fault::TimedOut(limit)) } else { Ok(()) }
    }

    fn show(&self, state: &Members<'_>, shown: &mut Option<String>) {
        let Some(message) = state.get("statusMessage").or_else(|| state.get("status")) else { return };
        if shown.replace(message.to_owned()).is_none_or(|before| before != message) {
            self.job
                .emit(Event::Progress(Object::new().value("task", self.id).raw("message", message).finish()));
        }
    }

    fn ended(&self, name: &'static str, how: &str, state: &Members<'_>) -> Fault {
        let reason = state.string("statusMessage").map(|reason| format!(": {reason}")).unwrap_or_default();
        Error::new(Kind::Server, name, format!("the task {how}{reason}")).detail("task", self.id).into()
    }

    async fn ask(&self, method: &'static str, extra: Option<(&str, &str)>) -> Result<String, Fault> {
        work::plain_reply(self.job, &mut self.start(method, extra, Role::Plain)).await
    }

    fn start(&self, method: &'static str, extra: Option<(&str, &str)>, role: Role) -> Exchange {
        let id = json::quote(self.id);
        let params: Vec<_> = [("taskId", &*id)].into_iter().chain(extra).collect();
        self.connection
            .start(&Call { method, params: &params, subject: Some(self.id), ..Call::default() }, role)
    }
}
