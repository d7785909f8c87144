//! Which tools an entry lets through.

use super::server::Policy;

impl Policy {
    /// Whether a tool may be listed and called. A denial beats an allowance.
    pub fn permits(&self, tool: &str, read_only_hint: bool) -> bool {
        (read_only_hint || !self.read_only)
            && self.allowed.as_ref().is_none_or(|globs| any_matches(globs, tool))
            && !any_matches(&self.denied, tool)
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
