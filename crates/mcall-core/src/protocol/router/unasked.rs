//! What a server sends of its own accord: requests and notifications.

use super::{Arrival, Role, Router};
use crate::json::{Members, Object};
use crate::protocol::code;
use crate::protocol::message::{self, own_id};
use crate::transport::{Fault, Inbox};

/// How the methods that only a client sends begin.
const OUR_METHODS: &str = "tools/ resources/ prompts/ logging/ server/ subscriptions/ initialize";

impl Router {
    pub(super) fn on_request(&self, id: &str, method: &str, params: &str, origin: Option<u64>) {
        match (method, &self.roots) {
            ("ping", _) => self.answer(message::result(id, "{}")),
            ("roots/list", Some(roots)) => self.answer(message::result(id, roots)),
            ("elicitation/create", _) => self.on_question(id, params, origin),
            // Our own request, printed by a server that logs its input. It would print our refusal too, as a reply.
            _ if OUR_METHODS.split(' ').any(|ours| method.starts_with(ours)) => {}
            _ => self.answer(message::error(
                id,
                code::METHOD_NOT_FOUND,
                &format!("mcall does not offer {method}"),
            )),
        }
    }

    /// Before 2026-07-28 a question names no request. A guess could let one caller answer another's.
    fn on_question(&self, id: &str, params: &str, origin: Option<u64>) {
        let candidates = match origin {
            Some(origin) => {
                self.with_role(&[Role::Work, Role::Asking]).into_iter().filter(|id| *id == origin).collect()
            }
            None => self.with_role(&[Role::Work]),
        };
        if let [only] = candidates[..]
            && (origin.is_some() || self.abandoned().is_empty())
        {
            self.set_role(only, Role::Asking);
            return self.pass(only, Arrival::Question { id: id.into(), params: params.into() });
        }
        self.answer(message::result(id, &Object::new().value("action", "cancel").finish()));
        candidates.into_iter().for_each(|candidate| self.pass(candidate, Arrival::AmbiguousQuestion));
    }

    pub(super) fn on_notification(&self, method: &str, params: &str, origin: Option<u64>) {
        let members = Members::of(params);
        match method {
            "notifications/progress" => {
                if let Some(id) = members.get("progressToken").and_then(own_id) {
                    self.pass(id, Arrival::Progress(params.into()));
                }
                return;
            }
            "notifications/message" => {
                let workers =
                    origin.map_or_else(|| self.with_role(&[Role::Work, Role::Asking]), |origin| vec![origin]);
                // With several, it could be any one's, and no caller gets another's.
                if let [only] = workers[..] {
                    self.pass(only, Arrival::Log(params.into()));
                }
            }
            "notifications/cancelled" => {
                let id = members.get("requestId").and_then(own_id);
                if let Some(id) = id.filter(|id| self.with_role(&[Role::Subscription]).contains(id)) {
                    self.fail(id, Fault::Lost("the server ended the subscription".into()));
                }
                return;
            }
            "notifications/tools/list_changed" => {
                self.tool_changes.set(self.tool_changes.get() + 1);
                self.news.notify_one();
            }
            _ => {}
        }
        let subscription =
            members.object("_meta").get("io.modelcontextprotocol/subscriptionId").and_then(own_id);
        let subscription =
            subscription.or(origin).filter(|id| self.with_role(&[Role::Subscription]).contains(id));
        for id in subscription.map_or_else(|| self.with_role(&[Role::Observer]), |id| vec![id]) {
            self.pass(id, Arrival::Notification { method: method.into(), params: params.into() });
        }
    }
}
