//! Which tools an entry lets through.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which tools may be listed and called.
#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Policy {
    /// Globs; `None` allows every tool.
    pub allowed: Option<Vec<String>>,
    pub denied: Vec<String>,
    /// Set by the entry or by the caller.
    pub read_only: bool,
    /// What is switched off outside the entry.
    pub limits: Vec<Limit>,
}

#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Limit {
    pub file: PathBuf,
    pub(super) policy: Policy,
    /// Globs, each with whether it is on. The last that matches counts.
    pub(super) switches: Vec<(String, bool)>,
}

impl Policy {
    /// Whether a tool may be listed and called. A denial beats an allowance.
    pub fn permits(&self, tool: &str, read_only_hint: bool) -> bool {
        (read_only_hint || !self.read_only)
            && self.allowed.as_ref().is_none_or(|globs| any_matches(globs, tool))
            && !any_matches(&self.denied, tool)
            && self.limit_against(tool, read_only_hint).is_none()
    }

    pub fn limit_against(&self, tool: &str, read_only_hint: bool) -> Option<&Limit> {
        self.limits.iter().find(|limit| {
            let switch =
                limit.switches.iter().rfind(|(glob, _)| any_matches(std::slice::from_ref(glob), tool));
            switch.is_some_and(|(_, on)| !on) || !limit.policy.permits(tool, read_only_hint)
        })
    }
}

/// In any case. A glob that is not valid stands for its own text.
pub(super) fn any_matches(globs: &[String], name: &str) -> bool {
    let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
    globs.iter().any(|glob| {
        if glob == "*" || glob.eq_ignore_ascii_case(name) {
            return true;
        }
        if !glob.contains(['*', '?', '[']) {
            return false;
        }
        // `**` means something only in paths.
        let mut characters: Vec<_> = glob.chars().collect();
        characters.dedup_by(|a, b| *a == '*' && *b == '*');
        glob::Pattern::new(&String::from_iter(characters))
            .is_ok_and(|pattern| pattern.matches_with(name, options))
    })
}
