//! `resources` and `prompts`. Unlike tools they are not cached, so these always ask the servers.

use std::borrow::Cow;

use mcall_core::catalog::prose;
use mcall_core::config::{Server, Target};
use mcall_core::engine::{Action, Listing, Options, Reply, Request};
use mcall_core::json::{self, Members};
use mcall_core::{Kind, Result};

use super::{json_row, paragraph, sentence, survey, wants_json};
use crate::commands::completions;
use crate::grammar::Flag;
use crate::invocation::Invocation;
use crate::terminal::{Style, report};

/// A resource, a template or a prompt.
struct Offer {
    server: String,
    definition: String,
}

pub fn resources(invocation: &mut Invocation) -> Result<()> {
    let mut offers = gather(invocation, &[Listing::Resources, Listing::Templates])?;
    let query = invocation.line.flags.value(Flag::Query).unwrap_or_default().to_lowercase();
    offers.retain(|offer| is_match(&Members::of(&offer.definition), &query));
    print(invocation, &offers, "resources", |resource| {
        let name = resource.string("title").or_else(|| resource.string("name")).unwrap_or_default();
        let uri = address(resource).unwrap_or_default();
        let facts = [(!uri.contains(&*name)).then_some(name), resource.string("mimeType")];
        let facts: Vec<_> = facts.into_iter().flatten().map(|fact| prose::brief(&fact, 80)).collect();
        (
            prose::label(&uri).into_owned(),
            if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) },
        )
    })
}

pub fn prompts(invocation: &mut Invocation) -> Result<()> {
    let mut offers = gather(invocation, &[Listing::Prompts])?;
    offers.retain(|offer| Members::of(&offer.definition).string("name").is_some());
    print(invocation, &offers, "prompts", |prompt| {
        let mut arguments: Vec<_> = prompt.items("arguments").into_iter().map(Members::of).collect();
        arguments.sort_by_key(|argument| !argument.is_true("required"));
        let names: Vec<_> = arguments.iter().filter_map(argument_name).collect();
        (
            prose::label(&prompt.string("name").unwrap_or_default()).into_owned(),
            format!("({})", names.join(", ")),
        )
    })
}

/// `heading` gives the name on an offer's line, and what follows it.
fn print(
    invocation: &mut Invocation,
    offers: &[Offer],
    kind: &str,
    heading: fn(&Members) -> (String, String),
) -> Result<()> {
    if wants_json(invocation) {
        let rows = offers.iter().map(|offer| json_row(&offer.server, &offer.definition, true).finish());
        return invocation.print_json(&json::array(rows));
    }
    if offers.is_empty() {
        report::note(&format!("no {kind} found"));
    }
    for Offer { server, definition } in offers {
        let members = Members::of(definition);
        let (name, rest) = heading(&members);
        let description = members.string("description").unwrap_or_default();
        if invocation.line.target.is_none() {
            invocation.out.text(&prose::label(server)).text(" ");
        }
        let about = match invocation.line.flags.has(Flag::Descriptions) {
            true => paragraph(&description) + &argument_lines(&members),
            false => sentence(&prose::first_sentence(&description)),
        };
        invocation.out.styled(Style::Name, &name).text(&rest).text(&about);
    }
    Ok(())
}

fn address<'a>(resource: &Members<'a>) -> Option<Cow<'a, str>> {
    resource.string("uri").or_else(|| resource.string("uriTemplate"))
}

/// Whether it has an address, and every word of the query is somewhere in it.
fn is_match(resource: &Members, query: &str) -> bool {
    let fields =
        "uri uriTemplate name title description mimeType".split(' ').filter_map(|name| resource.string(name));
    let text = fields.collect::<Vec<_>>().join(" ").to_lowercase();
    address(resource).is_some() && query.split_whitespace().all(|word| text.contains(word))
}

fn argument_name(argument: &Members) -> Option<String> {
    let mark = if argument.is_true("required") { "" } else { "?" };
    Some(format!("{}{mark}", prose::label(&argument.string("name")?)))
}

fn argument_lines(prompt: &Members) -> String {
    let line = |argument: Members| {
        let description = prose::one_line(&argument.string("description")?);
        Some(format!("    {}{}", argument_name(&argument)?, sentence(&description)))
    };
    prompt.items("arguments").into_iter().map(Members::of).filter_map(line).collect()
}

/// What the line's server lists or, without one, all that answer.
fn gather(invocation: &mut Invocation, listings: &[Listing]) -> Result<Vec<Offer>> {
    if let Some(target) = invocation.line.target.clone() {
        let server = (&invocation.server()?, target);
        return ask(invocation, &[server], listings, invocation.options).remove(0);
    }
    let answers = survey::each_server(invocation, |invocation, servers| {
        let servers: Vec<_> =
            servers.iter().map(|&server| (server, Target::Name(server.name.clone()))).collect();
        ask(invocation, &servers, listings, Options { survey: true, ..invocation.options })
    })?;
    Ok(survey::answered(answers)?.into_iter().flatten().collect())
}

/// Sends every request at once, and gives an answer for each server.
fn ask(
    invocation: &mut Invocation,
    servers: &[(&Server, Target)],
    listings: &[Listing],
    options: Options,
) -> Vec<Result<Vec<Offer>>> {
    let requests: Vec<_> = servers
        .iter()
        .flat_map(|(_, target)| {
            listings.iter().map(|&listing| Request::new(target.clone(), Action::List(listing), options))
        })
        .collect();
    let replies = invocation.watch(|client, watcher| client.request_all(&requests, watcher));
    servers
        .iter()
        .zip(replies.chunks(listings.len()))
        .map(|((server, _), replies)| {
            for (listing, reply) in listings.iter().zip(replies) {
                if let Ok(Reply::Json(list)) = reply {
                    completions::remember(invocation.caller(), server, *listing, list);
                }
            }
            offers(&server.name, replies)
        })
        .collect()
}

/// A server that refuses to list its templates still has its resources.
fn offers(server: &str, replies: &[Result<Reply>]) -> Result<Vec<Offer>> {
    let mut offers = Vec::new();
    for (index, reply) in replies.iter().enumerate() {
        match reply {
            Ok(Reply::Json(list)) => {
                let definitions = json::items(list).unwrap_or_default().into_iter();
                offers.extend(
                    definitions.map(|text| Offer { server: server.to_owned(), definition: text.to_owned() }),
                );
            }
            Ok(_) => unreachable!("the reply to a request for a list"),
            Err(error) if index > 0 && error.kind == Kind::Server => {
                report::warning(&format!("{server}: no templates: {}", survey::reason(error)));
            }
            Err(error) => return Err(error.clone()),
        }
    }
    Ok(offers)
}
