//! Finding filed items that look like the same work.

use std::collections::{BTreeSet, HashMap};

use ptln_hub::{ItemFilter, ListGists, ListItems};
use ptln_vocabulary::Item;

use crate::{Error, Planner, target};

const SHOWN: usize = 5;
/// More than this many texts are a bulk filing, of which only the start is compared.
const COMPARED: usize = 50;
/// The share of the lighter text's weight that two must have in common.
const ALIKE: f64 = 0.6;
const COMMON_WORDS: &str = "the and for with that this from into when should must can are has have not its our all \
    add make use new fix let want need support update change allow create";

impl Planner {
    /// The items that are most like any of `texts`, which are titles or ideas.
    pub async fn overlapping(&self, texts: &[&str]) -> Result<Vec<Item>, Error> {
        let gists = self.hub().call(ListGists { repo: self.repo.clone() }).await?;
        let ids = most_alike(texts, &gists);
        let filter = ItemFilter { ids: Some(ids.clone()), ..ItemFilter::default() };
        let mut items = self.hub().call(ListItems { filter }).await?;
        items.sort_by_key(|item| ids.iter().position(|id| *id == item.id));
        Ok(items)
    }
}

/// A word weighs the more, the fewer items have it.
fn most_alike(texts: &[&str], gists: &[(String, String)]) -> Vec<String> {
    let filed: Vec<_> = gists.iter().map(|(_, gist)| terms(gist)).collect();
    let mut having: HashMap<&String, f64> = HashMap::new();
    filed.iter().flatten().for_each(|term| *having.entry(term).or_default() += 1.0);
    let weight =
        |term: &String| (1.0 + (filed.len() as f64 + 1.0) / having.get(term).copied().unwrap_or(1.0)).ln();
    let wanted: Vec<_> = texts.iter().take(COMPARED).map(|text| terms(text)).collect();
    let wanted: Vec<_> = wanted.iter().map(|terms| (terms, terms.iter().map(weight).sum::<f64>())).collect();
    let likeness = |theirs: &BTreeSet<String>| {
        let each = wanted.iter().map(|(ours, our_weight)| {
            let shared: Vec<_> = ours.intersection(theirs).map(weight).collect();
            match shared.len() > 1 || (!shared.is_empty() && *ours == theirs) {
                true => shared.iter().sum::<f64>() / our_weight.min(theirs.iter().map(weight).sum()),
                false => 0.0,
            }
        });
        each.fold(0.0, f64::max)
    };
    let scored = filed.iter().map(likeness).zip(gists).filter(|(likeness, _)| *likeness >= ALIKE);
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(SHOWN).map(|(_, (id, _))| id.clone()).collect()
}

/// A name in code is one term, or else `a.txt` would be like `b.txt`.
fn terms(text: &str) -> BTreeSet<String> {
    let names: Vec<_> =
        target::named_in(text).filter(|name| name.contains(['.', '/'])).take(COMPARED).collect();
    let prose = names.iter().fold(text.to_owned(), |prose, name| prose.replace(name, " ")).to_lowercase();
    let words = prose.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.len() > 2 && !COMMON_WORDS.split(' ').any(|common| common == *word));
    let stem = |word: &str| {
        let word = ["ing", "ed", "s"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
        word.trim_end_matches('e').to_owned()
    };
    words.map(stem).chain(names.iter().map(|name| name.to_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_work_in_other_words_is_found_and_other_work_is_not() {
        let gists = ["Add a dark-mode toggle to the navbar", "Cache prices in cart.rs", "Create a.txt"];
        let gists: Vec<_> = gists.iter().map(|gist| (gist.to_string(), gist.to_string())).collect();
        let alike = |text| most_alike(&[text], &gists);
        assert_eq!(alike("I want toggling of dark mode for people who work at night"), [gists[0].0.clone()]);
        assert_eq!(alike("Price caching"), [gists[1].0.clone()]);
        assert_eq!(alike("Create a.txt"), ["Create a.txt"]);
        assert_eq!([alike("Create b.txt"), alike("Add a search box to the navbar")].concat(), [""; 0]);
    }
}
