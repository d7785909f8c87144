//! Gives the engine a runtime, and decides when it ends.

use std::cell::Cell;
use std::io;
use std::pin::pin;
use std::rc::Rc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::session;
use crate::engine::Engine;
use crate::system::process;
use crate::system::socket::{self, Acceptor, Address, Listener, Stream};
use crate::transport::{Chores, stdio};
use crate::{Caller, Error, Result, storage};

/// How long a daemon with no server and no client waits for one.
const LAST_CALL: Duration = Duration::from_millis(500);

/// The process that a client starts. `ledger` is where its predecessors noted their servers.
#[inline(never)]
pub fn run_detached(ledger: &std::path::Path) -> io::Result<()> {
    let listener = Listener::inherit_and_detach()?;
    block_on(host(listener, ledger, true))
}

/// Stays until it is stopped, with or without servers.
#[inline(never)]
pub fn run_in_foreground(caller: &Caller, on_ready: impl FnOnce(&std::path::Path)) -> Result<()> {
    let address = Address::of(caller);
    let failed = |error| storage::file_error("listen on", address.path(), &error);
    let listener = address.bind(Duration::from_secs(5)).map_err(failed)?;
    let listener = listener.ok_or_else(|| {
        Error::usage("daemon_running", "a daemon is running already").suggest("mcall daemon stop")
    })?;
    on_ready(address.path());
    block_on(host(listener, &stdio::ledger(caller), false)).map_err(failed)
}

/// An engine for one client. The thread ends, with all its servers, once the stream is closed.
#[cold]
pub fn run_on_thread(ledger: std::path::PathBuf) -> io::Result<(Stream, JoinHandle<io::Result<()>>)> {
    let (ours, theirs) = socket::pair()?;
    let thread = std::thread::Builder::new().name("mcall-engine".into()).spawn(move || {
        block_on(async {
            process::reap_orphans(&ledger);
            let engine = Engine::new(None);
            session::serve(Rc::clone(&engine), socket::activate(theirs)?).await;
            engine.shut_down().await;
            Ok(())
        })
    })?;
    Ok((ours, thread))
}

fn block_on(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build_local(Default::default())?;
    let result = runtime.block_on(work);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}

async fn host(listener: Listener, ledger: &std::path::Path, leaves_when_idle: bool) -> io::Result<()> {
    // First: an orphan may hold a port or a lock that its successor needs.
    process::reap_orphans(ledger);
    let acceptor = listener.activate()?;
    let engine = Engine::new(Some(acceptor.path().to_owned()));
    let clients = Rc::new(Clients::default());
    tokio::select! {
        biased;
        () = accept(&acceptor, &engine, &clients) => {}
        () = engine.pool.closing() => {}
        asked = process::asked_to_end() => asked?,
        () = unneeded(&acceptor, &engine, &clients), if leaves_when_idle => {}
    }
    drop(acceptor);
    engine.shut_down().await;
    // The last replies, such as the one to `daemon stop`, are still on their way.
    let _ = timeout(Duration::from_millis(200), clients.sessions.done()).await;
    Ok(())
}

#[derive(Default)]
struct Clients {
    sessions: Chores,
    count: Cell<usize>,
    /// One of them gave up waiting, and may then have taken the socket away.
    has_lost_one: Cell<bool>,
    /// Signalled when the last one leaves a daemon that holds nothing, or that may be out of reach.
    gone: Notify,
}

async fn accept(acceptor: &Acceptor, engine: &Rc<Engine>, clients: &Rc<Clients>) {
    loop {
        let Ok(stream) = acceptor.accept().await else {
            // Out of descriptors: the client waits in the queue until another leaves.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (engine, all) = (Rc::clone(engine), Rc::clone(clients));
        all.count.set(all.count.get() + 1);
        clients.sessions.spawn(async move {
            if !session::serve(Rc::clone(&engine), stream).await {
                all.has_lost_one.set(true);
            }
            all.count.set(all.count.get() - 1);
            if all.count.get() == 0 && (engine.is_empty() || all.has_lost_one.get()) {
                all.gone.notify_one();
            }
        });
    }
}

/// Resolves when the last server, model and client have gone, or when no client could find this daemon any more.
async fn unneeded(acceptor: &Acceptor, engine: &Engine, clients: &Clients) {
    let mut look_around = pin!(tokio::time::interval(Duration::from_secs(60)));
    loop {
        let is_unneeded = || clients.count.get() == 0 && (engine.is_empty() || !acceptor.is_reachable());
        if is_unneeded() {
            sleep(LAST_CALL).await;
            if is_unneeded() {
                return;
            }
        }
        tokio::select! {
            () = clients.gone.notified() => {}
            () = engine.pool.shrunk.notified() => {}
            () = engine.model.released.notified() => {}
            _ = look_around.tick() => {}
        }
    }
}
