//! cli-mcp's REST convention, `GET /manifest` and `POST /call_tool`, made to answer like an MCP server.

use std::rc::Rc;

use reqwest::Url;

use super::endpoint::Request;
use super::{Endpoint, body};
use crate::json::{self, Members, Object};
use crate::transport::{Fault, Inbox, Outgoing};

pub struct OldRest {
    pub endpoint: Rc<Endpoint>,
    inbox: Rc<dyn Inbox>,
}

impl OldRest {
    pub async fn open(endpoint: Rc<Endpoint>, inbox: Rc<dyn Inbox>) -> Result<Rc<Self>, Fault> {
        let rest = Self { endpoint, inbox };
        rest.manifest().await?;
        Ok(Rc::new(rest))
    }

    pub async fn send(self: Rc<Self>, message: Outgoing) -> Result<(), Fault> {
        let Some(id) = message.id else { return Ok(()) };
        let result = match message.method {
            "tools/list" | "ping" => self.manifest().await?,
            "tools/call" => self.call(&Members::of(&message.body).object("params")).await?,
            _ => {
                return Err(Fault::Rpc(r#"{"code":-32601,"message":"a REST server has only tools"}"#.into()));
            }
        };
        self.inbox.deliver(Object::new().value("id", &id).raw("result", &result).finish(), Some(id));
        Ok(())
    }

    async fn manifest(&self) -> Result<String, Fault> {
        let manifest = self.fetch(Request::get(&self.below("manifest"), "application/json")).await?;
        let tools = Members::of(&manifest).get("tools").filter(|tools| tools.starts_with('['));
        let tools = tools.ok_or_else(|| Fault::Lost("the manifest lists no tools".into()))?;
        Ok(Object::new().raw("tools", tools).finish())
    }

    async fn call(&self, params: &Members<'_>) -> Result<String, Fault> {
        let call =
            Object::new().optional("name", params.get("name")).optional("arguments", params.get("arguments"));
        let answer = self.fetch(Request::post(&self.below("call_tool"), call.finish(), true)).await?;
        let blocks = Members::of(&answer).items("content");
        if !blocks.is_empty() && blocks.iter().all(|block| Members::of(block).get("type").is_some()) {
            return Ok(answer);
        }
        let block = Object::new().value("type", "text").value("text", &answer).finish();
        Ok(Object::new().raw("content", &json::array([block])).finish())
    }

    async fn fetch(&self, request: Request) -> Result<String, Fault> {
        body(self.endpoint.send(request).await?).await
    }

    fn below(&self, name: &str) -> Url {
        let mut url = self.endpoint.url.clone();
        url.set_path(&format!("{}/{name}", self.endpoint.url.path().trim_end_matches('/')));
        url
    }
}
