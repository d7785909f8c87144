//! From a name on a command line to a path of properties: `--page-size` to `pageSize`, `owner.name` to two steps.

use super::{Shape, Types};
use crate::json::MAX_DEPTH;
use crate::text::fold_name;

pub(crate) enum Unresolved<'a> {
    /// `parent`, at the path, has no such name.
    Unknown { path: Vec<String>, name: String, parent: Shape<'a> },
    /// The name differs only in case or separators from each of these.
    Ambiguous(Vec<&'a str>),
}

impl<'a> Shape<'a> {
    /// The path that a name means, and the shape there.
    pub fn resolve(&self, name: &str) -> Result<(Vec<String>, Shape<'a>), Unresolved<'a>> {
        let (mut path, mut shape, mut rest) = (Vec::new(), self.clone(), name);
        loop {
            let step = if path.len() < MAX_DEPTH { shape.step(rest)? } else { None };
            let Some((key, used)) = step else {
                return Err(Unresolved::Unknown { path, name: rest.to_owned(), parent: shape });
            };
            shape = shape.property(&key);
            path.push(key);
            match rest.get(used + 1..) {
                Some(more) => rest = more,
                None => return Ok((path, shape)),
            }
        }
    }

    /// The path of the boolean that `no-NAME` turns off, unless a parameter has that whole name.
    pub fn negated(&self, name: &str) -> Option<Vec<String>> {
        let positive = name.strip_prefix("no-").filter(|_| self.spellings(name).is_empty())?;
        self.resolve(positive).ok().filter(|(_, shape)| shape.is_boolean()).map(|(path, _)| path)
    }

    /// The properties that a name could stand for. An exact match stands alone.
    pub fn spellings(&self, name: &str) -> Vec<&'a str> {
        let names: Vec<&str> = self.parameters().into_iter().map(|(known, _)| known).collect();
        if let Some(exact) = names.iter().find(|known| **known == name) {
            return vec![exact];
        }
        let (folded, dots) = (fold_name(name), name.matches('.').count());
        names
            .into_iter()
            .filter(|known| fold_name(known) == folded && known.matches('.').count() == dots)
            .collect()
    }

    /// The first key of a dotted name, and how many bytes of the name it stands for.
    fn step(&self, name: &str) -> Result<Option<(String, usize)>, Unresolved<'a>> {
        if self.has_property(name) {
            return Ok(Some((name.to_owned(), name.len())));
        }
        let dots = name.match_indices('.').map(|(at, _)| at).take(MAX_DEPTH);
        for end in [name.len()].into_iter().chain(dots) {
            match self.spellings(&name[..end]).as_slice() {
                [] => {}
                [key] if end < name.len() && !self.property(key).types().has(Types::OBJECT) => {}
                [key] => return Ok(Some(((*key).to_owned(), end))),
                several => return Err(Unresolved::Ambiguous(several.to_vec())),
            }
        }
        // Where members cannot be objects, as in a map of labels, dots belong to the key.
        let nests = self.other().types().has(Types::OBJECT) && !name.split('.').any(str::is_empty);
        let end = name.find('.').filter(|_| nests).unwrap_or(name.len());
        Ok(self.invites_other_names().then(|| (name[..end].to_owned(), end)))
    }
}
