//! Makes the index from tool lists. All that does not depend on the query is worked out here.

use std::collections::BTreeSet;

use super::document::{Document, FIELDS};
use super::index::{Index, Posting, Term};
use super::table::TableWriter;
use super::vocabulary::Vocabulary;
use super::words;
use crate::catalog::Tool;

/// BM25's `k1`: the weighted frequency at which a term has half its full strength.
const SATURATION: f32 = 2.0;

/// The tools that have one term.
#[derive(Clone, Default)]
struct Occurrences {
    postings: Vec<u8>,
    tools: usize,
    servers: usize,
    last_server: Option<usize>,
}

pub fn build(stamp: &str, servers: &[(&str, &[Tool])]) -> Vec<u8> {
    let tools =
        || servers.iter().enumerate().flat_map(|(at, (_, tools))| tools.iter().map(move |tool| (at, tool)));
    let names = servers.iter().map(|(name, _)| *name).chain(tools().map(|(_, tool)| tool.name.as_str()));
    let name_words: BTreeSet<String> = names.flat_map(|name| words::split(name, |_| false)).collect();
    let mut vocabulary = Vocabulary::new(name_words.iter().cloned());
    let documents: Vec<_> =
        tools().map(|(server, tool)| Document::new(&mut vocabulary, servers[server].0, tool)).collect();
    name_words.iter().for_each(|word| vocabulary.relate_parts(word));
    let whole_names: Vec<_> =
        tools().map(|(_, tool)| vocabulary.term(words::whole_name(&tool.name))).collect();

    let averages = average_lengths(&documents);
    let mut occurrences = vec![Occurrences::default(); vocabulary.terms.len()];
    for (((tool, (server, _)), document), whole_name) in (0..).zip(tools()).zip(&documents).zip(whole_names) {
        occurrences[whole_name].add(server, &Posting { tool, strength: 1.0, name_share: 1.0 });
        for (term, posting) in postings(tool, document, &averages) {
            occurrences[term].add(server, &posting);
        }
    }
    // A term on every tool of one server is common among tools, yet tells which server is meant.
    let rarity = |term: &Occurrences| {
        rarity(term.tools, documents.len()).midpoint(rarity(term.servers, servers.len()))
    };
    let (terms, spellings) = sorted_tables(&vocabulary, &occurrences, rarity);
    let whole_tools: TableWriter = tools().map(|(_, tool)| tool).collect();
    let index = Index {
        stamp,
        servers: servers.iter().map(|(name, tools)| (*name, tools.len() as u32)).collect(),
        traits: &documents.iter().map(|document| document.traits.0).collect::<Vec<_>>(),
        tools: whole_tools.table(),
        terms: terms.table(),
        spellings: spellings.table(),
    };
    postcard::to_stdvec(&index).expect("an index is plain data")
}

impl Occurrences {
    fn add(&mut self, server: usize, posting: &Posting) {
        self.postings.extend(posting.to_bytes());
        self.tools += 1;
        self.servers += usize::from(self.last_server.replace(server) != Some(server));
    }
}

/// Each field's mean length, among the tools that have it.
fn average_lengths(documents: &[Document]) -> [f32; FIELDS.len()] {
    std::array::from_fn(|field| {
        let lengths =
            documents.iter().map(|document| document.fields[field].len()).filter(|&length| length > 0);
        lengths.clone().sum::<usize>().max(1) as f32 / lengths.count().max(1) as f32
    })
}

fn postings(tool: u32, document: &Document, averages: &[f32]) -> Vec<(usize, Posting)> {
    let mut uses = Vec::new();
    for (field, (terms, (weight, damping))) in document.fields.iter().zip(FIELDS).enumerate() {
        let frequency = weight / (1.0 - damping + damping * terms.len() as f32 / averages[field]);
        let name_share = if field == 0 { 1.0 / terms.len() as f32 } else { 0.0 };
        uses.extend(terms.iter().map(|&term| (term, frequency, name_share)));
    }
    uses.sort_by_key(|&(term, ..)| term);
    let posting = |uses: &[(usize, f32, f32)]| {
        let frequency: f32 = uses.iter().map(|&(_, frequency, _)| frequency).sum();
        let name_share = uses.iter().map(|&(.., share)| share).sum();
        (uses[0].0, Posting { tool, strength: frequency / (frequency + SATURATION), name_share })
    };
    uses.chunk_by(|one, other| one.0 == other.0).map(posting).collect()
}

/// BM25's inverse frequency, scaled so that it is 1 for a term that only one of `all` has, or none.
fn rarity(having: usize, all: usize) -> f32 {
    let inverse = |having: usize| ((all.max(1) as f32 + 1.0) / (having as f32 + 0.5)).ln();
    inverse(having.max(1)) / inverse(1)
}

/// The tables of terms and of spellings.
fn sorted_tables(
    vocabulary: &Vocabulary,
    occurrences: &[Occurrences],
    rarity: impl Fn(&Occurrences) -> f32,
) -> (TableWriter, TableWriter) {
    let mut order: Vec<usize> = (0..vocabulary.terms.len()).collect();
    order.sort_by_key(|&term| &vocabulary.terms[term]);
    let mut rows = vec![0; order.len()];
    (0_u32..).zip(&order).for_each(|(row, &term)| rows[term] = row);
    let terms = order.iter().map(|&term| Term {
        text: &vocabulary.terms[term],
        rarity: rarity(&occurrences[term]),
        related: (vocabulary.related.get(&term).into_iter().flatten())
            .filter(|&(&other, _)| occurrences[other].tools > 0)
            .map(|(&other, &closeness)| (rows[other], closeness))
            .collect(),
        postings: &occurrences[term].postings,
    });
    let telling = vocabulary.spellings.iter().filter(|(_, (_, common))| !common);
    let spellings: BTreeSet<_> = telling.map(|(word, &(term, _))| (word, rows[term])).collect();
    (terms.collect(), spellings.into_iter().collect())
}
