//! From a line of input to its id and its request.

use mcall_core::arguments::Argument;
use mcall_core::config::Target;
use mcall_core::engine::{Action, Options, Request};
use mcall_core::json::{self, Members};
use mcall_core::{Error, Result, text};

/// What the command line says of every call.
pub struct Template {
    pub server: Option<String>,
    /// With one, each line is a bare argument object.
    pub tool: Option<String>,
    pub options: Options,
}

impl Template {
    /// The line's own id as JSON text, which even a refused line keeps, and its request.
    pub fn read(&self, line: String) -> (Option<String>, Result<Request>) {
        if let (Some(server), Some(tool)) = (&self.server, &self.tool) {
            // The engine is the only one to parse it.
            return (None, Ok(self.request(server.clone(), tool.clone(), line)));
        }
        match Members::parse(&line) {
            Ok(members) => {
                let id = members.0.iter().rfind(|(name, _)| name == "id");
                (id.map(|(_, id)| json::one_line(id).into_owned()), self.of_members(&members))
            }
            Err(cause) => {
                (None, Err(malformed("invalid_json", format!("the line is not a JSON object: {cause}"))))
            }
        }
    }

    fn of_members(&self, members: &Members<'_>) -> Result<Request> {
        // Passing over a misspelt "arguments" would run the tool without them.
        let is_known = |name: &str| matches!(name, "server" | "tool" | "arguments" | "id");
        if let Some((name, _)) = members.0.iter().find(|(name, _)| !is_known(name)) {
            return Err(malformed(
                "invalid_line",
                format!("the line has an unknown key {:?}", text::clip(name, 80)),
            ));
        }
        let name = |key: &str| {
            let name = members.string(key).map(String::from);
            name.ok_or_else(|| malformed("invalid_line", format!("the line needs {key:?} as a string")))
        };
        let server = match &self.server {
            Some(server) if members.get("server").is_none() => server.clone(),
            _ => name("server")?,
        };
        Ok(self.request(server, name("tool")?, members.get("arguments").unwrap_or("{}").to_owned()))
    }

    fn request(&self, server: String, tool: String, arguments: String) -> Request {
        let action = Action::Call { tool, arguments: vec![Argument::Object(arguments)] };
        Request::new(Target::Name(server), action, self.options)
    }
}

fn malformed(code: &'static str, message: String) -> Error {
    Error::usage(code, message).suggest(
        r#"write each call on one line as {"server":…,"tool":…,"arguments":{…}}, or use: mcall batch SERVER TOOL"#,
    )
}
