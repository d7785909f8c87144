//! Scores every tool against a query: BM25F over concepts, then what names, servers and verbs add.

use super::index::{Index, Term, Traits};
use super::query::{Concept, Query};

/// What a tool's other terms for a concept add to its best one.
const FURTHER_TERMS: f32 = 0.35;
/// What it adds that the tool's server as a whole is about a concept.
const SERVER_TOPIC: f32 = 1.1;
/// The gain of a tool whose name has no word that the query does not ask for.
const WHOLE_NAME: f32 = 0.45;
const SAME_ACTION: f32 = 1.15;
const OTHER_ACTION: f32 = 0.8;
const DEPRECATED: f32 = 0.7;

// Evidence: a word of the query in a tool's first sentence gives about 0.5, and a synonym there 0.2.
/// What some tool must have for a query to get any answer. The word itself gives this much wherever it stands.
const ANSWERED: f32 = 0.14;
/// What it must have on top of that as the share of topics that no tool has nears all: the need is then not served here.
const STRANGE: f32 = 0.55;
/// The same for the answer to be given without a word of doubt.
const DOUBTFUL: f32 = 2.5;
/// What each further tool must have.
const FITS: f32 = 0.06;
/// What makes a tool a clear answer, for each topic.
const CLEAR: f32 = 0.25;

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub value: f32,
    /// Whether the tool has enough of what the query is about to be worth showing.
    pub fits: bool,
    /// Whether it has so much that it is no filler, however far ahead the best tool is.
    pub is_clear: bool,
}

/// What a tool has of all concepts so far.
#[derive(Clone, Copy, Default)]
struct Total {
    score: f32,
    name_share: f32,
    /// Like the score, but of topics only and without rarity, which means little among few tools.
    evidence: f32,
}

/// What a tool has of one concept.
#[derive(Clone, Copy, Default)]
struct Match {
    best: f32,
    sum: f32,
    name_share: f32,
    evidence: f32,
}

/// What all concepts so far add up to.
struct Tally<'a> {
    index: &'a Index<'a>,
    owners: &'a [u32],
    tools: Vec<Total>,
    servers: Vec<f32>,
    /// The topics that no tool has.
    strangers: Vec<String>,
    /// Scratch space, all zero between concepts.
    matches: Vec<Match>,
}

/// A score for each tool, and the words that no tool has if they cast doubt on the answer. `owners` are [`Index::owners`].
pub fn by_words(index: &Index, owners: &[u32], text: &str) -> (Vec<Score>, Vec<String>) {
    let query = Query::new(index, text);
    let topics = query.concepts.iter().filter(|concept| concept.is_topic).count();
    let mut tally = Tally::new(index, owners);
    for concept in &query.concepts {
        tally.add(concept, concept.is_topic || topics == 0);
    }
    let strangeness = tally.strangers.len() as f32 / topics.max(1) as f32;
    let best = tally.tools.iter().map(|total| total.evidence).fold(0.0, f32::max);
    let answered = best >= ANSWERED + STRANGE * strangeness;
    let mut doubts = std::mem::take(&mut tally.strangers);
    doubts.retain(|word| !word.is_empty() && best < ANSWERED + DOUBTFUL * strangeness);
    let finish = |((total, &owner), &traits): ((&Total, &u32), &u8)| Score {
        value: (total.score + tally.servers[owner as usize])
            * (1.0 + WHOLE_NAME * total.name_share.min(1.0))
            * suitability(Traits(traits), query.actions),
        fits: answered && total.evidence >= FITS,
        is_clear: total.evidence >= CLEAR * topics.max(1) as f32,
    };
    (tally.tools.iter().zip(owners).zip(index.traits).map(finish).collect(), doubts)
}

impl<'a> Tally<'a> {
    fn new(index: &'a Index, owners: &'a [u32]) -> Self {
        let (tools, matches) = (vec![Total::default(); owners.len()], vec![Match::default(); owners.len()]);
        Self { index, owners, tools, servers: vec![0.0; index.servers.len()], strangers: Vec::new(), matches }
    }

    fn add(&mut self, concept: &Concept, is_evidence: bool) {
        let mut squares = vec![0.0_f32; self.servers.len()];
        let mut is_strange = concept.is_topic && !concept.may_be_value;
        for tool in match_concept(self.index, concept, &mut self.matches) {
            let (found, total) = (std::mem::take(&mut self.matches[tool]), &mut self.tools[tool]);
            total.score += found.best + FURTHER_TERMS * (found.sum - found.best).min(2.0 * found.best);
            total.name_share += found.name_share;
            total.evidence += if is_evidence { found.evidence } else { 0.0 };
            squares[self.owners[tool] as usize] += found.best * found.best;
            is_strange &= found.evidence < ANSWERED;
        }
        for ((score, squares), &(_, size)) in self.servers.iter_mut().zip(squares).zip(&self.index.servers) {
            *score += SERVER_TOPIC * (squares / (size as f32 + 1.0)).sqrt();
        }
        self.strangers.extend(is_strange.then(|| concept.word.clone()));
    }
}

/// Fills in `matches` for the tools that have any term of the concept, and returns those tools.
fn match_concept(index: &Index, concept: &Concept, matches: &mut [Match]) -> Vec<usize> {
    let mut tools = Vec::new();
    for &(row, closeness) in &concept.terms {
        let Some(term) = index.terms.get::<Term>(row) else { continue };
        let worth = concept.weight * closeness * term.rarity.min(concept.rarity_limit);
        for posting in term.postings() {
            let Some(found) = matches.get_mut(posting.tool as usize) else { continue };
            if found.sum == 0.0 {
                tools.push(posting.tool as usize);
            }
            found.sum += worth * posting.strength;
            found.best = found.best.max(worth * posting.strength);
            found.name_share = found.name_share.max(closeness * posting.name_share);
            found.evidence = found.evidence.max(closeness * closeness * posting.strength.max(ANSWERED));
        }
    }
    tools
}

fn suitability(traits: Traits, wanted: u8) -> f32 {
    let action = match (traits.actions(), wanted) {
        (0, _) | (_, 0) => 1.0,
        (done, wanted) if done & wanted != 0 => SAME_ACTION,
        _ => OTHER_ACTION,
    };
    action * if traits.is_deprecated() { DEPRECATED } else { 1.0 }
}
