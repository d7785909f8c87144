//! What a schema allows at one place in a value, with `$ref`, `allOf`, `anyOf` and `oneOf` multiplied out.

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};

use super::Types;
use super::graph::{Node, Others};
use crate::json;

/// How long a chain of references and compositions may be.
const MAX_CHAIN: usize = 32;

/// Nodes that all hold at once, the outermost first. An empty one allows anything.
type Variant<'a> = Vec<&'a Node>;

/// One pass over a schema. Multiplying out can be exponential, so it spends fuel; without fuel, anything is allowed.
pub(crate) struct Walk<'a> {
    nodes: &'a [Node],
    tank: usize,
    fuel: Cell<usize>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(nodes: &'a [Node], source_length: usize) -> Self {
        let tank = 4096 + 16 * source_length;
        Self { nodes, tank, fuel: Cell::new(tank) }
    }

    /// The whole schema, of whatever type.
    pub fn top(&self) -> Shape<'_> {
        self.shape([vec![0]])
    }

    /// The object of a tool's arguments.
    pub fn root(&self) -> Shape<'_> {
        let mut root = self.top();
        root.variants.retain(|variant| types(variant).has(Types::OBJECT));
        if root.variants.is_empty() { self.anything() } else { root }
    }

    fn anything(&self) -> Shape<'_> {
        Shape { walk: self, variants: vec![Vec::new()] }
    }

    /// Allows what any of the lists does; within a list, every node holds.
    fn shape(&self, lists: impl IntoIterator<Item = Vec<usize>>) -> Shape<'_> {
        let mut variants = Vec::new();
        for list in lists {
            match self.extend(vec![Vec::new()], &list, &mut Vec::new()) {
                Some(more) => variants.extend(more),
                None => return self.anything(),
            }
        }
        Shape { walk: self, variants }
    }

    fn extend(
        &self,
        mut variants: Vec<Variant<'a>>,
        all: &[usize],
        chain: &mut Vec<usize>,
    ) -> Option<Vec<Variant<'a>>> {
        for &index in all {
            // A node that includes itself adds nothing the second time.
            if chain.contains(&index) || chain.len() == MAX_CHAIN {
                continue;
            }
            let node = &self.nodes[index];
            if !chain.is_empty() {
                self.spend(variants.len() * weight(node))?;
            }
            variants.iter_mut().for_each(|variant| variant.push(node));
            if node.all_of.is_empty() && node.any_of.is_empty() {
                continue;
            }
            chain.push(index);
            variants = self.extend(variants, &node.all_of, chain)?;
            for group in &node.any_of {
                let common = std::mem::take(&mut variants);
                let cost = 1 + common.iter().flatten().map(|node| weight(node)).sum::<usize>();
                for &option in group {
                    self.spend(cost)?;
                    variants.extend(self.extend(common.clone(), &[option], chain)?);
                }
            }
            chain.pop();
        }
        Some(variants)
    }

    fn spend(&self, amount: usize) -> Option<()> {
        let left = self.fuel.get().checked_sub(amount);
        self.fuel.set(left.unwrap_or(0));
        left.map(drop)
    }
}

/// What one look at everything in a node costs.
fn weight(node: &Node) -> usize {
    1 + node.properties.len() + node.required.len() + node.choices.as_ref().map_or(0, Vec::len)
}

/// Equal for two shapes whose members are given by the same parts of the schema.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity(Vec<*const Node>);

/// A value fits if it fits any variant.
#[derive(Clone)]
pub(crate) struct Shape<'a> {
    walk: &'a Walk<'a>,
    variants: Vec<Variant<'a>>,
}

impl<'a> Shape<'a> {
    /// Lets work that the user asked for, such as one more argument, start with a full tank.
    pub fn refuel(&self) {
        self.walk.fuel.set(self.walk.tank);
    }

    pub fn types(&self) -> Types {
        self.variants.iter().fold(Types::NONE, |all, variant| all | types(variant))
    }

    /// The types of which any value will do, as opposed to one of the [`Shape::choices`].
    pub fn open_types(&self) -> Types {
        let open = self.variants.iter().filter(|variant| choices(variant).is_none());
        open.fold(Types::NONE, |all, variant| all | types(variant))
    }

    /// Whether the schema says nothing here.
    pub fn is_anything(&self) -> bool {
        self.variants.iter().any(Vec::is_empty)
    }

    pub fn is_boolean(&self) -> bool {
        self.types().without(Types::NULL) == Types::BOOLEAN
    }

    /// The values of `enum` and `const`, as JSON texts.
    pub fn choices(&self) -> IndexSet<&'a str> {
        self.variants.iter().filter_map(|variant| choices(variant)).flatten().map(String::as_str).collect()
    }

    /// Whether a JSON value has an open type or is one of the choices. Its contents are not looked at.
    pub fn admits(&self, value: &str) -> bool {
        let mut listed = self.variants.iter().filter_map(|variant| choices(variant)).flatten();
        self.open_types().has(Types::of(value)) || listed.any(|choice| same_value(choice, value))
    }

    /// Each name with whether it is always required, those that are first.
    pub fn parameters(&self) -> Vec<(&'a str, bool)> {
        let (mut requirers, mut count) = (IndexMap::<&str, usize>::new(), 0);
        for variant in self.of_type(Types::OBJECT) {
            for name in variant.iter().flat_map(|node| node.properties.keys()) {
                requirers.entry(name).or_default();
            }
            for name in required(variant) {
                *requirers.entry(name).or_default() += 1;
            }
            count += 1;
        }
        let mut parameters: Vec<_> =
            requirers.into_iter().map(|(name, times)| (name, times == count)).collect();
        parameters.sort_by_key(|&(_, required)| !required);
        parameters
    }

    pub fn has_property(&self, name: &str) -> bool {
        let mut nodes = self.variants.iter().flatten();
        nodes.any(|node| node.properties.contains_key(name) || node.required.contains(name))
    }

    /// The shape of a member, listed or not.
    pub fn property(&self, name: &str) -> Shape<'a> {
        let looks = self.variants.iter().map(Vec::len).sum::<usize>();
        if looks > MAX_CHAIN && self.walk.spend(looks).is_none() {
            return self.walk.anything();
        }
        let listed = self.lists(Types::OBJECT, |node| node.properties.get(name).copied());
        let mut listed = listed.filter(|list| !list.is_empty()).peekable();
        if listed.peek().is_some() { self.walk.shape(listed) } else { self.other() }
    }

    /// The shape of members that are not listed.
    pub fn other(&self) -> Shape<'a> {
        self.inner(
            Types::OBJECT,
            |node| if let Others::Allowed(index) = node.others { Some(index) } else { None },
        )
    }

    pub fn item(&self) -> Shape<'a> {
        self.inner(Types::ARRAY, |node| node.item)
    }

    /// Whether the schema invites names that it does not list, by saying so or by listing none.
    pub fn invites_other_names(&self) -> bool {
        self.of_type(Types::OBJECT).any(|variant| {
            !refuses_others(variant)
                && (variant.iter().any(|node| matches!(node.others, Others::Allowed(_)))
                    || variant.iter().all(|node| node.properties.is_empty()))
        })
    }

    pub fn forbids_other_names(&self) -> bool {
        self.of_type(Types::OBJECT).all(|variant| refuses_others(variant))
    }

    /// The required names that are not given: none if some variant is satisfied, else a list for each variant.
    pub fn missing(&self, is_given: impl Fn(&str) -> bool) -> Vec<Vec<&'a str>> {
        let mut lists = IndexSet::new();
        for variant in self.of_type(Types::OBJECT) {
            if variant.iter().flat_map(|node| &node.required).all(|name| is_given(name)) {
                return Vec::new();
            }
            lists.insert(required(variant).into_iter().filter(|name| !is_given(name)).collect());
        }
        lists.into_iter().collect()
    }

    pub fn identity(&self) -> Identity {
        let nodes =
            self.variants.iter().flatten().filter(|node| node.properties.len() + node.required.len() > 0);
        Identity(nodes.map(|&node| std::ptr::from_ref(node)).collect())
    }

    /// Each variant as a shape of its own.
    pub fn variants(&self) -> impl Iterator<Item = Shape<'a>> {
        self.variants.iter().map(|variant| Shape { walk: self.walk, variants: vec![variant.clone()] })
    }

    /// Only the variants that pass a test, if there are several and any does.
    pub fn narrowed(&self, test: impl Fn(&Shape<'a>) -> bool) -> Option<Shape<'a>> {
        (self.of_type(Types::OBJECT).count() > 1).then_some(())?;
        let variants: Vec<_> = self.variants().filter(test).flat_map(|shape| shape.variants).collect();
        (!variants.is_empty()).then_some(Shape { walk: self.walk, variants })
    }

    /// The JSON text of a keyword such as `description`, `default` or `minimum`: the outermost one.
    pub fn note(&self, keyword: &str) -> Option<&'a str> {
        let mut notes = self.variants.iter().flatten().flat_map(|node| &node.notes);
        notes.find(|(name, _)| *name == keyword).map(|(_, json)| json.as_str())
    }

    fn of_type(&self, kind: Types) -> impl Iterator<Item = &Variant<'a>> {
        self.variants.iter().filter(move |variant| types(variant).has(kind))
    }

    fn lists(&self, kind: Types, pick: impl Fn(&Node) -> Option<usize>) -> impl Iterator<Item = Vec<usize>> {
        self.of_type(kind).map(move |variant| variant.iter().filter_map(|node| pick(node)).collect())
    }

    fn inner(&self, kind: Types, pick: impl Fn(&Node) -> Option<usize>) -> Shape<'a> {
        let inner = self.walk.shape(self.lists(kind, pick));
        if inner.variants.is_empty() { self.walk.anything() } else { inner }
    }
}

fn types(variant: &[&Node]) -> Types {
    match choices(variant) {
        Some(choices) => choices.iter().fold(Types::NONE, |all, choice| all | Types::of(choice)),
        None => variant.iter().fold(Types::ANY, |all, node| all & node.types),
    }
}

/// Of several lists, which must all hold, the shortest says the most.
fn choices<'a>(variant: &[&'a Node]) -> Option<&'a Vec<String>> {
    variant.iter().filter_map(|node| node.choices.as_ref()).min_by_key(|choices| choices.len())
}

fn required<'a>(variant: &[&'a Node]) -> IndexSet<&'a str> {
    variant.iter().flat_map(|node| &node.required).map(String::as_str).collect()
}

fn refuses_others(variant: &[&Node]) -> bool {
    variant.iter().any(|node| node.others == Others::Refused)
}

/// Whether two JSON texts mean the same, as `1` and `1.0` do.
fn same_value(one: &str, other: &str) -> bool {
    one == other
        || match (Types::of(one), Types::of(other)) {
            (kind, other_kind) if kind != other_kind => false,
            (Types::STRING, _) => json::string(one) == json::string(other),
            (Types::ARRAY | Types::OBJECT, _) => json::tree(one).ok() == json::tree(other).ok(),
            // Plain integers that are written differently differ, even where a float cannot tell.
            _ if !one.contains(['.', 'e', 'E']) && !other.contains(['.', 'e', 'E']) => false,
            _ => one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number)),
        }
}
