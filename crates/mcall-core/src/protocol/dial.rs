//! From a resolved server to a connection that is ready: which transport to try, and in what order.

use std::rc::Rc;
use std::time::Duration;

use reqwest::Url;

use super::memory::{Memory, Way};
use super::router::Router;
use super::{Connection, LEGACY, handshake};
use crate::config::{Flavor, OAuth, Program, Remote, Server, Tls, secrets};
use crate::json::{self, Members, Object};
use crate::system::process;
use crate::transport::http::{Endpoint, OldRest, OldSse, Streamable};
use crate::transport::stdio::{Log, Stdio};
use crate::transport::{Chores, Fault, Transport};
use crate::{Caller, Kind, network};

/// How long a probe is alone before `initialize` joins it.
const STDIO_SILENCE: Duration = Duration::from_millis(500);
const HTTP_SILENCE: Duration = Duration::from_secs(3);

pub struct Dial {
    pub server: Rc<Server>,
    pub caller: Rc<Caller>,
    pub log: Rc<Log>,
    /// Done once every process and session that was opened has ended.
    pub chores: Chores,
}

pub async fn dial(dial: &Dial) -> Result<Rc<Connection>, Fault> {
    let Some(program) = &dial.server.program else {
        return dial.remote(dial.server.remote.as_ref().expect("an entry has a command or a URL")).await;
    };
    if let Some(remote) = &dial.server.remote {
        match tokio::time::timeout(dial.server.startup_timeout / 4, dial.remote(remote)).await {
            Ok(Err(Fault::Final(error))) if error.kind != Kind::Unreachable => return Err(error.into()),
            Ok(Ok(connection)) => return Ok(connection),
            _ => {}
        }
    }
    dial.local(program).await
}

impl Dial {
    /// What the server has printed since a position of its log, without its secrets.
    pub fn log_since(&self, position: u64) -> String {
        let mut text = self.log.since(position);
        if !text.is_empty() {
            secrets::hide(&mut text, self.server.secrets(&self.caller.environment));
        }
        text
    }

    async fn local(&self, program: &Program) -> Result<Rc<Connection>, Fault> {
        let memory = Memory::recall(&self.caller, program);
        let (mut probes, mut is_second_try) = (memory.way != Some(Way::Legacy), false);
        loop {
            let connection = self
                .open(async |router| {
                    let log = Rc::clone(&self.log);
                    Ok(Transport::Stdio(Stdio::start(program, &self.caller, router, log, &self.chores)?))
                })
                .await?;
            let handshake = async {
                if probes {
                    handshake::probe_first(&connection, STDIO_SILENCE).await
                } else {
                    handshake::initialize_first(&connection).await
                }
            };
            let agreed = tokio::select! {
                biased;
                agreed = handshake => agreed,
                served = self.printed_url(&connection) => {
                    served.companion.get_or_init(|| Rc::clone(&connection));
                    return Ok(served);
                }
            };
            match agreed {
                // The probe itself may be what ended it, or what is remembered may hold no more.
                Err(fault)
                    if !is_second_try && (!probes || matches!(fault, Fault::Lost(_) | Fault::NotSent(_))) =>
                {
                    (probes, is_second_try) = (!probes, true);
                    drop(connection);
                    self.chores.done().await;
                    self.log.clear();
                }
                Err(fault) => return Err(fault),
                Ok(()) => {
                    memory.keep(way_of(&connection));
                    return Ok(connection);
                }
            }
        }
    }

    /// Waits for a silent command to print a loopback URL that it serves itself, and connects there.
    async fn printed_url(&self, silent: &Connection) -> Rc<Connection> {
        tokio::time::sleep(STDIO_SILENCE * 2).await;
        loop {
            let serves = |url: &Url| {
                silent
                    .process_id()
                    .zip(url.port_or_known_default())
                    .is_some_and(|(id, port)| process::serves_port(id, port))
            };
            for url in loopback_urls(&self.log.since(0)).into_iter().filter(serves) {
                let remote = Remote {
                    url: url.into(),
                    flavor: Flavor::Http,
                    headers: Vec::new(),
                    headers_helper: None,
                    oauth: OAuth { disabled: true, ..OAuth::default() },
                    tls: Tls::default(),
                    allow_insecure_http: false,
                };
                if let Ok(connection) = self.remote(&remote).await {
                    return connection;
                }
            }
            tokio::time::sleep(STDIO_SILENCE).await;
        }
    }

    async fn remote(&self, remote: &Remote) -> Result<Rc<Connection>, Fault> {
        let endpoint = Endpoint::new(&self.server, remote, &self.caller, self.chores.clone()).await?;
        let memory = Memory::recall(&self.caller, &(&remote.url, remote.flavor));
        let mut ways = match remote.flavor {
            Flavor::Http => vec![Way::Modern, Way::OldSse, Way::OldRest],
            Flavor::Sse => vec![Way::OldSse, Way::Modern, Way::OldRest],
        };
        if let Some(known) = memory.way {
            ways.retain(|way| *way != known);
            ways.insert(0, known);
        }
        let mut first_fault = None;
        for way in ways {
            match self.remote_by(way, Rc::clone(&endpoint)).await {
                Ok(connection) => {
                    memory.keep(way_of(&connection));
                    return Ok(connection);
                }
                Err(fault) if is_wrong_way(&fault) => first_fault = first_fault.or(Some(fault)),
                Err(fault) => return Err(fault),
            }
        }
        Err(first_fault.expect("at least one way was tried"))
    }

    async fn remote_by(&self, way: Way, endpoint: Rc<Endpoint>) -> Result<Rc<Connection>, Fault> {
        let connection = self
            .open(async |router| {
                Ok(match way {
                    Way::Modern | Way::Legacy => Transport::Streamable(Streamable::new(endpoint, router)),
                    Way::OldSse => Transport::Sse(OldSse::open(endpoint, router).await?),
                    Way::OldRest => Transport::Rest(OldRest::open(endpoint, router).await?),
                })
            })
            .await?;
        match way {
            Way::Modern => handshake::probe_first(&connection, HTTP_SILENCE).await?,
            Way::Legacy | Way::OldSse => handshake::initialize_first(&connection).await?,
            Way::OldRest => {
                handshake::agree(&connection, LEGACY[3], &Members::of(r#"{"capabilities":{"tools":{}}}"#))
            }
        }
        Ok(connection)
    }

    async fn open(
        &self,
        transport: impl AsyncFnOnce(Rc<Router>) -> Result<Transport, Fault>,
    ) -> Result<Rc<Connection>, Fault> {
        let (router, answers) = Router::new(self.server.roots.then(|| roots(&self.caller)));
        let router = Rc::new(router);
        Ok(Connection::new(transport(Rc::clone(&router)).await?, router, answers))
    }
}

fn way_of(connection: &Connection) -> Way {
    match connection.transport {
        Transport::Sse(_) => Way::OldSse,
        Transport::Rest(_) => Way::OldRest,
        _ if connection.is_modern() => Way::Modern,
        _ => Way::Legacy,
    }
}

/// Whether something answered, but not in the way that was tried.
fn is_wrong_way(fault: &Fault) -> bool {
    matches!(fault, Fault::Lost(_) | Fault::Rpc(_))
        || matches!(fault.status(), Some(400 | 404..=406 | 415 | 422 | 501))
}

fn roots(caller: &Caller) -> String {
    let root = Url::from_file_path(&caller.directory).map(|url| {
        let name = caller.directory.file_name().unwrap_or_default().to_string_lossy();
        Object::new().value("uri", url.as_str()).value("name", &name).finish()
    });
    Object::new().raw("roots", &json::array(root)).finish()
}

/// A server that prints only its origin usually serves `/mcp` or `/sse` there.
fn loopback_urls(printed: &str) -> Vec<Url> {
    let printed = printed.match_indices("http://").filter_map(|(start, _)| {
        let word = printed[start..].split(|c: char| !c.is_ascii_graphic() || "\"'<>),".contains(c)).next()?;
        Url::parse(&word.trim_end_matches('.').replace("//0.0.0.0", "//127.0.0.1"))
            .ok()
            .filter(network::is_loopback)
    });
    let mut urls = Vec::new();
    for url in printed.take(8) {
        let paths: &[&str] = if url.path() == "/" { &["/mcp", "/", "/sse"] } else { &[""] };
        urls.extend(
            paths
                .iter()
                .flat_map(|path| url.join(path))
                .filter(|url| !urls.contains(url))
                .collect::<Vec<_>>(),
        );
    }
    urls
}
