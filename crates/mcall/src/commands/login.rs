//! Logging in and out. Both run in this process; the daemon notices the change in the store.

use std::future::pending;
use std::time::Duration;

use mcall_core::auth::{Attempt, Listener, Manager};
use mcall_core::catalog::cache;
use mcall_core::config::Server;
use mcall_core::json::Object;
use mcall_core::{Caller, Error, Kind, Result};
use tokio::sync::oneshot;

use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};
use crate::terminal::{interrupt, prompt, report};

const BROWSER_PATIENCE: Duration = Duration::from_secs(600);

pub fn auth(invocation: &mut Invocation) -> Result<()> {
    let server = invocation.server()?;
    let manager = Manager::new(&server, invocation.caller())?;
    let Some(url) = run(log_in(invocation, &manager))? else {
        cache::forget(invocation.caller(), &server);
        return show(invocation, about(&server, "complete"), &format!("logged in to {}", server.name));
    };
    let finish = manager.finish_command();
    show(invocation, about(&server, "pending").value("auth_url", &url).value("finish", &finish), &url)?;
    if invocation.format == Format::Text {
        invocation.flush()?;
        tell(
            "Log in at that address, in any browser. Copy the address of the last page, which may not load.",
        );
        tell(&format!("Then run: {finish}"));
    }
    Ok(())
}

pub fn logout(invocation: &mut Invocation) -> Result<()> {
    let server = invocation.server()?;
    let (status, words) = if forget(&server, invocation.caller())? {
        ("logged_out", "logged out of")
    } else {
        ("not_logged_in", "not logged in to")
    };
    show(invocation, about(&server, status), &format!("{words} {}", server.name))
}

/// Ends a server's login, and tells whether there was one.
pub fn forget(server: &Server, caller: &Caller) -> Result<bool> {
    let outcome = run(Manager::new(server, caller)?.log_out());
    cache::forget(caller, server);
    outcome
}

/// Gives the address to visit if the login is left for `--finish`.
async fn log_in(invocation: &Invocation, manager: &Manager) -> Result<Option<String>> {
    let flags = &invocation.line.flags;
    if let Some(redirect) = flags.value(Flag::Finish) {
        return manager.finish(redirect).await.map(|()| None);
    }
    let Some(Attempt { url, listener }) = manager.begin(flags.value(Flag::CallbackUrl)).await? else {
        return Ok(None);
    };
    let opens = has_browser(invocation.caller()) && !flags.has(Flag::NoBrowser) && listener.is_some();
    let asks = prompt::is_possible();
    if !opens && !asks {
        return Ok(Some(url));
    }
    tell(&format!("Log in at:\n\n{url}\n"));
    let browser_failed = async {
        let address = url.clone();
        // A text browser does not return until it has been answered.
        if !opens || in_thread(move || webbrowser::open(&address).is_ok()).await || asks {
            pending().await
        }
    };
    let finished = tokio::select! {
        outcome = from_browser(manager, listener.as_ref(), asks) => outcome.map(|()| true)?,
        outcome = from_terminal(manager), if asks => outcome?,
        () = browser_failed => false,
        () = tokio::time::sleep(BROWSER_PATIENCE), if !asks => {
            let error = Error::new(Kind::Login, "login_timeout", "the browser did not come back in 10 minutes");
            return Err(error.suggest(manager.finish_command()));
        }
    };
    Ok((!finished).then_some(url))
}

/// Without a desktop there is at most a text browser, which few login pages serve.
fn has_browser(caller: &Caller) -> bool {
    let is_set = |name: &str| caller.environment.text(name).is_some();
    let is_desktop = cfg!(any(target_os = "macos", windows)) || is_set("WSL_DISTRO_NAME");
    ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set)
        || is_desktop && !is_set("SSH_CONNECTION")
}

async fn from_browser(manager: &Manager, listener: Option<&Listener>, at_prompt: bool) -> Result<()> {
    let Some(listener) = listener else { return pending().await };
    let visit = listener.visit().await;
    if at_prompt {
        tell("");
    }
    let outcome = manager.finish(&visit.url).await;
    visit.answer(outcome.is_ok()).await;
    outcome
}

/// False if the input ends first.
async fn from_terminal(manager: &Manager) -> Result<bool> {
    while let Some(line) =
        in_thread(|| prompt::line("If the last page does not load, paste its address: ")).await?
    {
        match manager.finish(&line).await {
            Err(_) if line.trim().is_empty() => {}
            Err(error) if matches!(&*error.code, "invalid_redirect" | "state_mismatch") => {
                report::warning(&error.message)
            }
            outcome => return outcome.map(|()| true),
        }
    }
    Ok(false)
}

/// Unlike the runtime's own threads, this one is not waited for when the login ends another way.
async fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.await.expect("the thread sends before it ends")
}

fn run<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime
        .map_err(|error| Error::usage("no_runtime", format!("cannot wait for the network: {error}")))?;
    interrupt::catch();
    let interrupted = async {
        while !interrupt::happened() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    runtime.block_on(async {
        tokio::select! {
            outcome = work => outcome,
            () = interrupted => Err(Error::new(Kind::Interrupted, "interrupted", "interrupted").suggest("run the command again")),
        }
    })
}

fn tell(line: &str) {
    report::say(|out| {
        out.line(line);
    });
}

fn about(server: &Server, status: &str) -> Object {
    Object::new().value("server", &server.name).value("status", status)
}

fn show(invocation: &mut Invocation, json: Object, line: &str) -> Result<()> {
    if invocation.format != Format::Text {
        return invocation.print_json(&json.finish());
    }
    invocation.out.line(line);
    Ok(())
}
