//! The loopback address to which a browser returns.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use futures_util::future::select_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::{Host, Url};

use super::account::Account;
use super::discovery::parameter;
use crate::{Error, Result, network};

/// Browsers send every cookie of `localhost`, whatever the port.
const MAX_REQUEST: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Listener {
    sockets: Vec<TcpListener>,
    state: String,
}

/// A browser that has come back, and waits to hear how the login ended.
pub struct Visit {
    pub url: String,
    stream: TcpStream,
}

impl Listener {
    /// The redirect URL, and a listener for it where there can be one.
    pub(super) async fn bind(
        account: &Account,
        callback_url: Option<&str>,
    ) -> Result<(String, Option<Self>)> {
        let oauth = &account.remote.oauth;
        let named =
            (callback_url.or(account.environment.text("MCP_CALLBACK_URL")).or(oauth.callback_url.as_deref()))
                .map(str::to_owned)
                .or(oauth
                    .callback_port
                    .filter(|port| *port != 0)
                    .map(|port| format!("http://localhost:{port}/callback")));
        let Some(address) = named else {
            let failed = |error| {
                Error::usage(
                    "callback_failed",
                    format!("cannot listen on 127.0.0.1 for the browser: {error}"),
                )
                .suggest(format!("{} --callback-url URL", account.command("auth")))
            };
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
            let address = format!("http://{}/callback", socket.local_addr().map_err(failed)?);
            return Ok((address, Some(Self { sockets: vec![socket], state: String::new() })));
        };
        let is_safe = |url: &Url| matches!(url.scheme(), "http" | "https") && network::is_private(url);
        let url = Url::parse(&address).ok().filter(is_safe).ok_or_else(|| {
            Error::usage("invalid_callback", "a callback URL must be HTTPS, or HTTP on this machine")
                .suggest(format!("{} --callback-url http://127.0.0.1:8765/callback", account.command("auth")))
        })?;
        Ok((address, Self::bind_to(&url).await))
    }

    async fn bind_to(url: &Url) -> Option<Self> {
        let port = url.port_or_known_default().filter(|_| url.scheme() == "http")?;
        let address: IpAddr = match url.host()? {
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
            Host::Domain(_) => Ipv4Addr::LOCALHOST.into(),
        };
        let mut sockets = vec![TcpListener::bind((address, port)).await.ok()?];
        if url.domain().is_some() {
            // A browser may take `localhost` for either address, and a machine may lack this one.
            sockets.extend(TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await);
        }
        Some(Self { sockets, state: String::new() })
    }

    pub(super) fn expect(&mut self, state: &str) {
        state.clone_into(&mut self.state);
    }

    /// The first request that carries this login's state. Browsers also open idle connections and ask for icons.
    pub async fn visit(&self) -> Visit {
        let mut reading = JoinSet::new();
        loop {
            let accepting = select_all(self.sockets.iter().map(|socket| Box::pin(socket.accept())));
            tokio::select! {
                (Ok((stream, _)), ..) = accepting => {
                    reading.spawn(tokio::time::timeout(PATIENCE, read(stream, self.state.clone())));
                }
                Some(request) = reading.join_next() => {
                    if let Ok(Ok(Some(visit))) = request {
                        return visit;
                    }
                }
                else => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

async fn read(mut stream: TcpStream, state: String) -> Option<Visit> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST)).split(b'\n');
    let first = String::from_utf8(lines.next_segment().await.ok()??).ok()?;
    // Closing with headers unread would reset the connection, and the page would be lost.
    while !lines.next_segment().await.ok()??.trim_ascii().is_empty() {}
    let url = Url::parse(&format!("http://localhost{}", first.split(' ').nth(1)?)).ok()?;
    if parameter(&url, "state") == Some(state) {
        return Some(Visit { url: url.into(), stream });
    }
    reply(stream, "404 Not Found", "This is not the login that mcall waits for.").await;
    None
}

impl Visit {
    pub async fn answer(self, logged_in: bool) {
        match logged_in {
            true => reply(self.stream, "200 OK", "mcall is logged in. You can close this tab.").await,
            false => {
                reply(self.stream, "400 Bad Request", "The login failed. The mcall command says why.").await
            }
        }
    }
}

/// The page holds only our own words, never the request's.
async fn reply(mut stream: TcpStream, status: &str, words: &'static str) {
    let page = format!(
        "<!doctype html><html lang=en><title>mcall</title><meta name=color-scheme content='light dark'>\
         <p style='font:1.25rem system-ui;margin-top:30vh;text-align:center'>{words}</p></html>"
    );
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{page}",
        page.len()
    );
    // A closed tab changes nothing about the login.
    let _ = stream.write_all(response.as_bytes()).await;
}
