//! Changes to our own files, which keep the comments and order that a person gave them.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::addition::Addition;
use super::contents::{Contents, VERSION};
use super::document::{self, Format};
use super::entry::Entry;
use super::hosts::{self, HOSTS};
use super::loader::Loader;
use super::merged::Config;
use super::sources::{Places, named_file, own_file};
use super::trust;
use crate::{Caller, Error, Result, json, storage, text};

/// The file that `add` writes: the project's, else the one that the caller named, else the user's own.
pub fn file(in_project: bool, caller: &Caller) -> PathBuf {
    if in_project {
        return Places::new(caller).workspace().join(hosts::own().project_files);
    }
    named_file(caller).unwrap_or_else(|| own_file(caller))
}

/// Returns the file that has the entry.
pub fn add(mut addition: Addition, to_project: bool, caller: &Caller) -> Result<PathBuf> {
    if to_project && named_file(caller).is_some() {
        return Err(Error::usage("usage", "--project names one file, and -c or a config variable another")
            .suggest("leave one of them out"));
    }
    let path = file(to_project, caller);
    addition.anchor(path.parent().filter(|_| to_project), caller);
    let Addition { name, entry } = &addition;
    change(&path, caller, |root, contents| {
        match contents.top.entries.get(name) {
            None => drop(servers(root, contents).append(name, input(entry))),
            Some(same) if json::tree(&same.json).is_ok_and(|same| same == *entry) => {}
            Some(_) => {
                let message = format!("{} has another server named {name:?}", path.display());
                let remove = text::command(["remove", name]);
                return Err(Error::usage("server_exists", message).suggest(remove));
            }
        }
        Ok(())
    })?;
    if to_project {
        trust::approve_own(&path, name, entry, caller)?;
    }
    Ok(path)
}

/// The entry that `remove` means: the first of that name in a file of ours, even if another file's comes before it.
pub fn removable<'a>(config: &'a Config, name: &str, in_project: bool) -> Result<&'a Entry> {
    let first = config.entry(name)?;
    let is_ours = |entry: &&Entry| {
        entry.name == name && entry.host.is_own() && (entry.project.is_some() || !in_project)
    };
    match [first].into_iter().chain(&config.entries).find(is_ours) {
        None if in_project => {
            Err(Error::usage("unknown_server", format!("the project's .mcall.json has no {name:?}"))
                .suggest(text::command(["servers"])))
        }
        ours => Ok(ours.unwrap_or(first)),
    }
}

pub fn remove(entry: &Entry, caller: &Caller) -> Result<()> {
    if !(entry.is_named || entry.host.is_own()) || !is_ours(&entry.source, entry.host) {
        return Err(foreign(&entry.source).suggest(entry.command("disable", caller)));
    }
    change(&entry.source, caller, |root, contents| {
        named(&servers(root, contents), &entry.name).for_each(CstObjectProp::remove);
        Ok(())
    })?;
    // A later entry of this name starts afresh.
    if entry.source != own_file(caller) && own_file(caller).exists() {
        record(entry, None, caller)?;
    }
    Ok(())
}

/// Switches an entry of the user's own file in place, and records the choice there for any other.
pub fn set_enabled(entry: &Entry, enabled: bool, caller: &Caller) -> Result<()> {
    if let Some(refusal) = entry.switched_off.as_ref().filter(|_| enabled) {
        return Err(refusal.clone());
    }
    // One that is off only in this project is still to be switched off everywhere.
    if entry.enabled == enabled && (enabled || entry.definition.disabled) {
        return Ok(());
    }
    if entry.source == own_file(caller) {
        return change(&entry.source, caller, |root, contents| {
            let object = named(&servers(root, contents), &entry.name).last().and_then(|it| it.object_value());
            let object = object.ok_or_else(|| {
                entry.fault().unwrap_or_else(|| document::invalid(&entry.source, None, "it has just changed"))
            })?;
            let is_switch =
                |key: String| ["enabled", "disabled"].iter().any(|it| key.eq_ignore_ascii_case(it));
            let switches =
                object.properties().into_iter().filter(|it| it.decoded_name().is_some_and(is_switch));
            switches.for_each(CstObjectProp::remove);
            if !enabled {
                object.append("disabled", CstInputValue::Bool(true));
            }
            Ok(())
        });
    }
    // Where the host agrees nothing is recorded, so that switching it off there still counts.
    if enabled {
        record(entry, None, caller)?;
        let config = Loader::default().load(caller)?;
        if config
            .entries
            .iter()
            .any(|now| now.enabled && (&now.source, &now.name) == (&entry.source, &entry.name))
        {
            return Ok(());
        }
    }
    record(entry, Some(enabled), caller)
}

fn record(entry: &Entry, enabled: Option<bool>, caller: &Caller) -> Result<()> {
    change(&own_file(caller), caller, |root, _| {
        let source = entry.source.to_string_lossy();
        let files = child(root, "enabled");
        let names = child(&files, &source);
        named(&names, &entry.name).for_each(CstObjectProp::remove);
        if let Some(enabled) = enabled {
            names.append(&entry.name, CstInputValue::Bool(enabled));
        }
        for (parent, name, object) in [(&files, &*source, &names), (root, "enabled", &files)] {
            if object.properties().is_empty() {
                named(parent, name).for_each(CstObjectProp::remove);
            }
        }
        Ok(())
    })
}

/// Edits a file that reads without fault, or starts one.
fn change(
    path: &Path,
    caller: &Caller,
    edit: impl FnOnce(&CstObject, &Contents) -> Result<()>,
) -> Result<()> {
    // A cloned project may bring a link to any of the user's files.
    let name = hosts::own().project_files;
    if path.ends_with(name)
        && let Some(real) = path.canonicalize().ok().filter(|real| !real.ends_with(name))
    {
        let message =
            format!("{} is a link to {}, which mcall will not write", path.display(), real.display());
        return Err(
            Error::usage("foreign_config", message).suggest("remove the link, or name that file with -c")
        );
    }
    let _lock = trust::lock(caller)?;
    let before = if path.exists() { document::read(path)? } else { String::new() };
    let contents = Contents::parse(path, before.clone(), (path == own_file(caller)).then(hosts::own))?;
    if !is_ours(path, &HOSTS[contents.host]) || path.exists() && !path.is_file() {
        return Err(foreign(path).suggest("run the command without -c and without a config variable"));
    }
    let unfit = |line| document::invalid(path, line, "it must be an object, and so must \"mcpServers\"");
    let tree = CstRootNode::parse(&before, &Default::default())
        .map_err(|error| unfit(Some(error.line_display())))?;
    let root = tree.object_value_or_create().ok_or_else(|| unfit(None))?;
    if named(&root, &servers_key(&root)).any(|servers| servers.array_value().is_some()) {
        return Err(unfit(None));
    }
    if root.get("version").is_none() && !is_bare(&root, &contents) {
        root.append("version", CstInputValue::Number(VERSION.to_string()));
    }
    edit(&root, &contents)?;
    storage::save(path, tree.to_string().as_bytes())
        .map_err(|error| storage::file_error("write", path, &error))
}

/// A plain `mcp.json` is anyone's; every other name and root key in the table of hosts is some program's.
fn is_ours(path: &Path, read_as: &hosts::Host) -> bool {
    let is_common = |host: &hosts::Host| host.is_own() || host.project_files == "mcp.json";
    Format::of(path) == Format::Json
        && is_common(read_as)
        && hosts::with_file_name(path).first().is_none_or(|host| is_common(host))
}

fn foreign(path: &Path) -> Error {
    Error::usage(
        "foreign_config",
        format!("{} is another program's file, which mcall never writes", path.display()),
    )
}

/// `mcpServers`, as the file spells it.
fn servers_key(root: &CstObject) -> String {
    let usual = hosts::own().roots;
    let mut keys = root.properties().into_iter().filter_map(|property| property.decoded_name());
    keys.rfind(|key| key.eq_ignore_ascii_case(usual)).unwrap_or_else(|| usual.into())
}

fn is_bare(root: &CstObject, contents: &Contents) -> bool {
    root.get(&servers_key(root)).is_none() && !contents.top.entries.is_empty()
}

fn servers(root: &CstObject, contents: &Contents) -> CstObject {
    if is_bare(root, contents) { root.clone() } else { child(root, &servers_key(root)) }
}

/// The object under a key. Of a key that is repeated, the last is the one that is read.
fn child(parent: &CstObject, name: &str) -> CstObject {
    named(parent, name)
        .last()
        .map_or_else(|| parent.object_value_or_set(name), |last| last.object_value_or_set())
}

fn named(object: &CstObject, name: &str) -> impl Iterator<Item = CstObjectProp> {
    object.properties().into_iter().filter(move |property| property.decoded_name().as_deref() == Some(name))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
