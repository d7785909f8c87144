//! What each action does.

use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::instance::{Instance, Tools};
use super::job::Job;
use super::retry::{Effect, persist};
use super::slot::{Purpose, log_path};
use super::work::{self, Finished};
use super::{Action, Listing, Reply, listen, pages, pool, tasks};
use crate::arguments::{self, Argument};
use crate::catalog::{self, Schema, Tool};
use crate::json::{self, Members, Object};
use crate::outcome::Outcome;
use crate::protocol::{Call, Role, code};
use crate::transport::Fault;
use crate::{Error, Kind, Result, text};

/// How long a listing of many servers waits for one: with the time to print, under ten seconds.
const SURVEY_PATIENCE: Duration = Duration::from_secs(9);

pub async fn perform(job: Rc<Job>, action: Action) -> Result<Reply> {
    match action {
        Action::Call { tool, arguments } => {
            persist(&job, Effect::Acts, async || call(&job, &tool, &arguments).await).await
        }
        // Boxed, so that a call allocates only its own state.
        _ if job.options.survey => Box::pin(survey(job, action)).await,
        _ => Box::pin(perform_other(&job, action)).await,
    }
}

async fn perform_other(job: &Job, action: Action) -> Result<Reply> {
    match &action {
        Action::Logs => return Ok(Reply::Text(logs(job))),
        Action::Listen { resources } => return listen::listen(job, resources).await,
        Action::Restart => pool::stop_all(job.engine.pool.siblings(&job.resolved.key)).await,
        _ => {}
    }
    let attempt = async || match &action {
        Action::Tool { name } => {
            let instance = job.connect(Purpose::Listing).await?;
            with_tool(job, &instance, name, |tool, _| Ok(Reply::Tool(tool.clone()))).await
        }
        Action::Catalog { refresh } => tools(job, *refresh).await,
        Action::Restart => tools(job, true).await,
        Action::List(listing) => Ok(Reply::Json(json::array(list(job, *listing).await?))),
        Action::Read { uri } => fetch(job, "resources/read", uri, &[("uri", &json::quote(uri))]).await,
        Action::Prompt { name, arguments } => prompt(job, name, arguments).await,
        Action::Task { id, action } => tasks::manage(job, id, *action).await,
        Action::Ping => ping(job).await,
        Action::Call { .. } | Action::Listen { .. } | Action::Logs => unreachable!("performed above"),
    };
    persist(job, Effect::Reads, attempt).await
}

async fn call(job: &Job, name: &str, arguments: &[Argument]) -> Result<Reply, Fault> {
    let server = job.server();
    let instance = job.connect(Purpose::Call).await?;
    let connection = &instance.connection;
    let prepare = |tool: &Tool, schema: &Schema| {
        let arguments = arguments::build(arguments, schema, !job.options.no_validate).map_err(|error| {
            let error = error.detail("signature", tool.signature(&server.name));
            if error.suggestion.is_some() { error } else { error.suggest(job.command("info", &[name])) }
        })?;
        let mirrored = if connection.mirrors_headers() { mirrored(schema, &arguments) } else { Vec::new() };
        let as_task = tasks::must_ask_for_one(connection, tool, job.options.detach);
        Ok((arguments, mirrored, as_task, schema.has_output_schema(), schema.wraps_result()))
    };
    let (arguments, mirrored, as_task, promises_structure, wraps_result) =
        with_tool(job, &instance, name, prepare).await?;
    if job.options.dry_run {
        return Ok(Reply::Json(arguments.into()));
    }
    let quoted = json::quote(name);
    let params = [("name", &*quoted), ("arguments", &*arguments), ("task", "{}")];
    let params = &params[..if as_task { 3 } else { 2 }];
    let call =
        Call { method: "tools/call", params, subject: Some(name), mirrored: &mirrored, ..Call::default() };
    let json = match work::run(job, &instance, call).await? {
        Finished::Result(json) => json,
        Finished::Task(task) if job.options.detach => return Ok(tasks::detach(job, &instance, &task)),
        Finished::Task(task) => Box::pin(tasks::await_own(job, &instance, &task)).await?,
    };
    if promises_structure && lacks_structure(&json) {
        job.warn(format!("{name} declares an output schema, but its result has no structured content"));
    }
    Ok(Reply::Result(Outcome { json, wraps_result }))
}

fn lacks_structure(result: &str) -> bool {
    // Inside a string the quotes would be escaped, so a search does, and spares a large result from being parsed.
    !result.contains(r#""structuredContent""#) && !Members::of(result).is_true("isError")
}

/// Applies `check` to the instance's definition of a tool. No refusal rests on a list from before the job.
async fn with_tool<T>(
    job: &Job,
    instance: &Instance,
    name: &str,
    check: impl Fn(&Tool, &Schema) -> Result<T>,
) -> Result<T, Fault> {
    let apply = |tools: &Tools| match tools.find(name) {
        Some((tool, schema)) if job.server().policy.permits(name, tool.read_only) => check(tool, schema),
        _ => Err(catalog::unknown_tool(job.server(), name, &tools.catalog)),
    };
    match apply(&*job.tools(instance, false).await?) {
        Ok(checked) => Ok(checked),
        Err(_) => Ok(apply(&*job.tools(instance, true).await?)?),
    }
}

/// The arguments that the schema marks with `x-mcp-header`, as header names and values.
fn mirrored(schema: &Schema, arguments: &str) -> Vec<(String, String)> {
    let marked = schema.header_parameters().unwrap_or_default().into_iter().filter_map(|(path, header)| {
        let json = path.iter().try_fold(arguments, |json, name| Members::of(json).get(name))?;
        Some((header, json::string(json).unwrap_or(json.into()).into_owned()))
    });
    marked.collect()
}

async fn tools(job: &Job, refresh: bool) -> Result<Reply, Fault> {
    let instance = job.connect(Purpose::Listing).await?;
    let tools = job.tools(&instance, refresh).await?;
    tools.warnings.iter().for_each(|warning| job.warn(format!("{}: {warning}", job.server().name)));
    instance.store(&tools);
    Ok(Reply::Catalog(tools.catalog.clone().permitted(&job.server().policy)))
}

async fn list(job: &Job, listing: Listing) -> Result<indexmap::IndexSet<String>, Fault> {
    let (method, member) = match listing {
        Listing::Resources => ("resources/list", "resources"),
        Listing::Templates => ("resources/templates/list", "resourceTemplates"),
        Listing::Prompts => ("prompts/list", "prompts"),
    };
    let instance = job.connect(Purpose::Listing).await?;
    let listed =
        match job.within_limit(pages::all(&instance.connection, method, member, job.page_limit())).await {
            Err(fault) if fault.rpc_code() == Some(code::METHOD_NOT_FOUND) => pages::Listed::default(),
            listed => listed?,
        };
    listed.warning.inspect(|warning| job.warn(format!("{}: {warning}", job.server().name)));
    Ok(listed.items)
}

async fn fetch(
    job: &Job,
    method: &'static str,
    subject: &str,
    params: &[(&str, &str)],
) -> Result<Reply, Fault> {
    let instance = job.connect(Purpose::Call).await?;
    let json =
        match work::run(job, &instance, Call { method, params, subject: Some(subject), ..Call::default() })
            .await?
        {
            Finished::Result(json) => json,
            Finished::Task(task) => tasks::await_own(job, &instance, &task).await?,
        };
    Ok(Reply::Result(Outcome { json, wraps_result: false }))
}

async fn prompt(job: &Job, name: &str, arguments: &[Argument]) -> Result<Reply, Fault> {
    let listed = list(job, Listing::Prompts).await?;
    let prompts: Vec<_> = listed.iter().map(|prompt| Members::of(prompt)).collect();
    let names: Vec<_> = prompts.iter().map(|prompt| prompt.string("name").unwrap_or_default()).collect();
    let Some(index) = names.iter().position(|known| known == name) else {
        let error = Error::usage("unknown_prompt", format!("{} has no prompt {name:?}", job.server().name));
        let near = text::near(name, names.iter().map(|name| &**name));
        return Err(error.detail("near", near).suggest(job.command("prompts", &[])).into());
    };
    let arguments = arguments::build(arguments, &schema_of_prompt(&prompts[index]), !job.options.no_validate)
        .map_err(|error| error.suggest(job.command("prompts", &[])))?;
    if job.options.dry_run {
        return Ok(Reply::Json(arguments.into()));
    }
    fetch(job, "prompts/get", name, &[("name", &json::quote(name)), ("arguments", &arguments)]).await
}

/// A prompt's arguments are all strings.
fn schema_of_prompt(prompt: &Members<'_>) -> Schema {
    let declared: Vec<_> = prompt.items("arguments").into_iter().map(Members::of).collect();
    let properties = declared.iter().filter_map(|argument| argument.string("name"));
    let properties =
        properties.fold(Object::new(), |all, name| all.raw(&name, r#"{"type":"string"}"#)).finish();
    let required = declared
        .iter()
        .filter(|argument| argument.is_true("required"))
        .filter_map(|argument| argument.get("name"));
    Schema::from_json(
        &Object::new().raw("properties", &properties).raw("required", &json::array(required)).finish(),
    )
}

async fn ping(job: &Job) -> Result<Reply, Fault> {
    let connection = &job.connect(Purpose::Listing).await?.connection;
    let (method, began) = (if connection.is_modern() { "server/discover" } else { "ping" }, Instant::now());
    let mut exchange = connection.start(&Call { method, ..Call::default() }, Role::Plain);
    match work::plain_reply(job, &mut exchange).await {
        // A server that does not know `ping` has shown that it is there.
        Ok(_) | Err(Fault::Rpc(_)) => {}
        Err(fault) => return Err(fault),
    }
    let report = Object::new()
        .value("server", &job.server().name)
        .value("status", "ok")
        .value("transport", connection.transport.name())
        .value("protocol", &connection.agreement().version)
        .raw("ms", &format!("{:.2}", began.elapsed().as_secs_f64() * 1e3));
    Ok(Reply::Json(report.finish()))
}

fn logs(job: &Job) -> String {
    let mut siblings = job.engine.pool.siblings(&job.resolved.key);
    siblings.sort_by_key(|slot| slot.key.matches(&job.resolved.key));
    let live = siblings.last().map(|slot| slot.dial.log_since(0)).filter(|log| !log.is_empty());
    live.or_else(|| std::fs::read_to_string(log_path(&job.context.caller, job.server())).ok())
        .unwrap_or_default()
}

/// Runs the action apart from its request, so that a slow server's list is cached even after the command has left.
async fn survey(job: Rc<Job>, action: Action) -> Result<Reply> {
    let siblings = job.engine.pool.siblings(&job.resolved.key);
    let starting = siblings.iter().find(|slot| slot.is_starting() && slot.key.matches(&job.resolved.key));
    let deadline = starting.map_or(job.began, |slot| slot.born) + SURVEY_PATIENCE;
    let worker = Rc::clone(&job);
    let work = tokio::task::spawn_local(async move {
        let _turn = worker.context.surveys.acquire().await;
        perform_other(&worker, action).await
    });
    let finished = timeout_at(deadline, work).await.ok().and_then(std::result::Result::ok);
    job.sink.replace(Rc::new(drop));
    finished.unwrap_or_else(|| {
        let message =
            format!("{} has not answered in {}", job.server().name, text::show_duration(SURVEY_PATIENCE));
        Err(Error::new(Kind::Unreachable, "server_slow", message).suggest(job.command("tools", &[])))
    })
}
