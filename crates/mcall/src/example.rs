//! The built-in `example` server. It runs on rmcp, the official SDK, so it also checks mcall against a protocol
//! implementation that is not its own.

use std::io;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, JsonObject, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams,
    Prompt, PromptArgument, PromptMessage, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, Resource, ResourceContents, ResourceTemplate, Role, ServerCapabilities, ServerConfig,
    Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Number, Value, json};

/// The hidden first argument that makes this executable the server.
pub const VERB: &str = "__example";
const DATA: &str = "data://example/";

type Answer<T> = Result<T, ErrorData>;
type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

#[inline(never)]
pub fn serve() -> io::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let running = Example.serve(rmcp::transport::stdio()).await.map_err(io::Error::other)?;
        running.waiting().await.map(drop).map_err(io::Error::other)
    })
}

struct Example;

impl ServerHandler for Example {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_resources().enable_prompts().build(),
        )
        .with_server_info(Implementation::new("mcall-example", env!("CARGO_PKG_VERSION")))
        .with_instructions("A small server built into mcall, for trying it out.")
    }

    async fn list_tools(&self, _: Page, _: Context) -> Answer<ListToolsResult> {
        let numbers = [("a", "number", "The first number"), ("b", "number", "The second number")];
        Ok(ListToolsResult::with_all_items(vec![
            tool("greet", "Greet someone by name.", &[("name", "string", "Who to greet")]),
            tool("add", "Add two numbers.", &numbers),
            tool("multiply", "Multiply two numbers.", &numbers),
        ]))
    }

    async fn call_tool(&self, request: CallToolRequestParams, _: Context) -> Answer<CallToolResponse> {
        let arguments = request.arguments.unwrap_or_default();
        let text = match &*request.name {
            "greet" => text(&arguments, "name").map(|name| format!("Hello, {name}!")),
            "add" => calculate(&arguments, i128::checked_add, |a, b| a + b),
            "multiply" => calculate(&arguments, i128::checked_mul, |a, b| a * b),
            other => return Err(ErrorData::invalid_params(format!("no tool {other}"), None)),
        };
        let result = match text {
            Ok(text) if request.name == "greet" => success(&text, Some(text.as_str().into())),
            Ok(text) => success(&text, exact_number(&text)),
            Err(reason) => CallToolResult::error(vec![ContentBlock::text(reason)]),
        };
        Ok(result.into())
    }

    async fn list_resources(&self, _: Page, _: Context) -> Answer<ListResourcesResult> {
        let info = Resource::new(format!("{DATA}info"), "info").with_description("What this server is.");
        Ok(ListResourcesResult::with_all_items(vec![info.with_mime_type("text/plain")]))
    }

    async fn list_resource_templates(&self, _: Page, _: Context) -> Answer<ListResourceTemplatesResult> {
        let item = ResourceTemplate::new(format!("{DATA}{{item}}"), "item")
            .with_description("A line about any item.");
        Ok(ListResourceTemplatesResult::with_all_items(vec![item.with_mime_type("text/plain")]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let text = match request.uri.strip_prefix(DATA) {
            Some("info") => "This is the example server that is built into mcall.".to_owned(),
            Some(item) if !item.is_empty() => format!("Example data for {item}."),
            _ => return Err(ErrorData::resource_not_found(format!("no resource {}", request.uri), None)),
        };
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, request.uri)]).into())
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Answer<ListPromptsResult> {
        let data = PromptArgument::new("data").with_description("The data to analyze");
        let prompt = Prompt::new("analyze_data", Some("Ask for an analysis of some data."), Some(vec![data]));
        Ok(ListPromptsResult::with_all_items(vec![prompt]))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Answer<GetPromptResponse> {
        if request.name != "analyze_data" {
            return Err(ErrorData::invalid_params(format!("no prompt {}", request.name), None));
        }
        let arguments = request.arguments.unwrap_or_default();
        let data = text(&arguments, "data").unwrap_or("the data that follows");
        let message =
            PromptMessage::new_text(Role::User, format!("Analyze this and sum up what stands out: {data}"));
        Ok(GetPromptResult::new(vec![message]).into())
    }
}

fn tool(name: &'static str, description: &'static str, parameters: &[(&str, &str, &str)]) -> Tool {
    let described = |(name, kind, about): &(&str, &str, &str)| {
        (name.to_string(), json!({"type": kind, "description": about}))
    };
    let schema = JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), parameters.iter().map(described).collect::<JsonObject>().into()),
        ("required".into(), parameters.iter().map(|(name, ..)| *name).collect()),
    ]);
    Tool::new(name, description, schema).with_annotations(ToolAnnotations::new().read_only(true))
}

/// With the value wrapped as FastMCP does it, so that Python's `data` is the value.
fn success(text: &str, value: Option<Value>) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    if let Some(value) = value {
        result.structured_content = Some(json!({"result": value}));
        result.meta =
            Some(MetaObject(JsonObject::from_iter([("fastmcp".into(), json!({"wrap_result": true}))])));
    }
    result
}

/// `None` where the SDK's numbers would spell it otherwise, as they do past 64 bits.
fn exact_number(text: &str) -> Option<Value> {
    text.parse::<Number>().ok().filter(|number| number.to_string() == text).map(Value::Number)
}

fn text<'a>(arguments: &'a JsonObject, name: &str) -> Result<&'a str, String> {
    arguments.get(name).and_then(Value::as_str).ok_or_else(|| format!("{name} must be a string"))
}

fn calculate(
    arguments: &JsonObject,
    whole: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> f64,
) -> Result<String, String> {
    let number = |name: &str| {
        arguments.get(name).and_then(Value::as_number).ok_or_else(|| format!("{name} must be a number"))
    };
    let (a, b) = (number("a")?, number("b")?);
    let result = match a.as_i128().zip(b.as_i128()) {
        Some((a, b)) => whole(a, b).map(|result| result.to_string()),
        None => {
            // The SDK has rounded a longer integer by now, and a rounded answer would be a wrong one.
            let exact = |number: &Number| number.as_f64().filter(|value| value.abs() < 2_f64.powi(53));
            exact(a).zip(exact(b)).map(|(a, b)| real(a, b).to_string())
        }
    };
    result.ok_or_else(|| "the numbers are too large for this example to compute exactly".into())
}
