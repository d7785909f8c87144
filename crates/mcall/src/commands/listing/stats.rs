//! `stats`: what tools cost in a model's context, loaded natively and listed by mcall.

use mcall_core::Result;
use mcall_core::catalog::{Tool, prose};
use mcall_core::json::{self, Members, Object};

use super::survey::{self, Listed};
use super::tools;
use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};
use crate::terminal::{Output, Style};

/// docs/discovery.md compares this with a real tokenizer.
const BYTES_PER_TOKEN: f64 = 4.5;
const BAR_WIDTH: usize = 30;

/// Estimated tokens of a tool, of a server with its tools, or of everything.
struct Cost {
    name: String,
    native: usize,
    listed: usize,
    tools: Vec<Cost>,
}

pub fn stats(invocation: &mut Invocation) -> Result<()> {
    let mut servers: Vec<Cost> = survey::chosen(invocation)?.iter().map(Cost::of_server).collect();
    servers.sort_by_key(|server| std::cmp::Reverse(server.native));
    let by_tool = invocation.line.flags.has(Flag::Full);
    if invocation.format != Format::Text {
        return invocation.print_json(&json::array(servers.iter().map(|server| server.to_json(by_tool))));
    }
    print(&mut invocation.out, &servers, by_tool);
    Ok(())
}

impl Cost {
    fn of_server(Listed { server, catalog, prefix }: &Listed) -> Self {
        let mut tools: Vec<_> = catalog.tools.iter().map(|tool| Self::of_tool(prefix, tool)).collect();
        tools.sort_by_key(|tool| std::cmp::Reverse(tool.native));
        let (native, listed) = sums(&tools);
        Self {
            name: server.name.clone(),
            native: native + tokens(&catalog.instructions),
            listed: listed + tokens(&tools::instructions(&catalog.instructions, false)),
            tools,
        }
    }

    fn of_tool(prefix: &str, tool: &Tool) -> Self {
        let definition = Members::of(&tool.definition);
        let loaded = ["name", "description", "inputSchema"].into_iter();
        let loaded =
            loaded.fold(Object::new(), |all, name| all.optional(name, definition.get(name))).finish();
        // Hosts parse a definition, so the server's blanks and escapes cost nothing.
        let compact = json::tree(&loaded).map_or(loaded, |tree| tree.to_string());
        let line = tools::line(prefix, tool);
        Self { name: tool.name.clone(), native: tokens(&compact), listed: tokens(&line), tools: Vec::new() }
    }

    fn to_json(&self, by_tool: bool) -> String {
        let figures =
            |object: Object, cost: &Self| object.value("native", &cost.native).value("mcall", &cost.listed);
        let tool = |tool: &Self| figures(Object::new().value("name", &tool.name), tool).finish();
        let tools = by_tool.then(|| json::array(self.tools.iter().map(tool)));
        let server = Object::new().value("server", &self.name).value("tools", &self.tools.len());
        figures(server, self).optional("byTool", tools.as_deref()).finish()
    }
}

fn tokens(text: &str) -> usize {
    (text.len() as f64 / BYTES_PER_TOKEN).round() as usize
}

fn sums(costs: &[Cost]) -> (usize, usize) {
    costs.iter().fold((0, 0), |(native, listed), cost| (native + cost.native, listed + cost.listed))
}

fn print(out: &mut Output, servers: &[Cost], by_tool: bool) {
    let mut rows = Vec::new();
    for server in servers {
        rows.push((prose::label(&server.name).into_owned(), server.tools.len().to_string(), server));
        let tools = server.tools.iter().filter(|_| by_tool);
        rows.extend(tools.map(|tool| (format!("  {}", prose::label(&tool.name)), String::new(), tool)));
    }
    let width = rows.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0).clamp(6, 48);
    let columns = |name: &str, tools: &str, native: &str, listed: &str| {
        format!("{name:width$} {tools:>5} {native:>7} {listed:>6}")
    };
    out.styled(Style::Faint, &columns("server", "tools", "native", "mcall")).text("\n");
    let largest = servers.first().map_or(1, |server| server.native.max(1));
    for (name, tools, cost) in rows {
        out.text(&columns(&name, &tools, &cost.native.to_string(), &cost.listed.to_string()));
        if out.is_terminal() {
            let cells = |tokens: usize| (tokens * BAR_WIDTH).div_ceil(largest).min(BAR_WIDTH);
            let saved = cells(cost.native).saturating_sub(cells(cost.listed));
            out.text(" ")
                .styled(Style::Good, &"█".repeat(cells(cost.listed)))
                .styled(Style::Faint, &"░".repeat(saved));
        }
        out.text("\n");
    }
    let ((native, listed), count) =
        (sums(servers), servers.iter().map(|server| server.tools.len()).sum::<usize>());
    out.line(&columns("total", &count.to_string(), &native.to_string(), &listed.to_string()));
    out.line(&format!("Tokens, estimated as bytes / {BYTES_PER_TOKEN}. native: schemas, in every turn. mcall: signatures, once listed."));
}
