//! A source's board, and how one is read from the JSON of a server's resource.

use std::collections::{HashMap, HashSet};

use ptln_plan::Ticket;
use ptln_vocabulary::text::{headline, is_web_link, normalise, printable};
use serde::Deserialize;
use serde_json::Value;

const MAX_COLUMNS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub columns: Vec<SourceColumn>,
    pub scope: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SourceColumn {
    pub title: String,
    pub cards: Vec<SourceCard>,
}

#[derive(Clone, Debug, Default)]
pub struct SourceCard {
    pub id: String,
    pub title: String,
    pub subtitle: String,
    pub detail: String,
    pub url: Option<String>,
    pub state: String,
    pub urgent: bool,
    /// Each with its label.
    pub fields: Vec<(String, String)>,
    pub labels: Vec<String>,
    pub body: String,
    /// The source's name, and what tells this card from every other that has that.
    pub(super) origin: (String, String),
}

/// A project of a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub id: String,
    pub label: String,
    pub note: String,
}

impl Listing {
    pub fn cards(&self) -> impl Iterator<Item = &SourceCard> {
        self.columns.iter().flat_map(|column| &column.cards)
    }
}

impl SourceCard {
    /// What [`ptln_plan::Planner::import`] takes.
    pub fn ticket(&self) -> Ticket {
        let ((tool, id), url) = (self.origin.clone(), self.url.clone());
        Ticket {
            source: ptln_vocabulary::Source { tool, id, url },
            title: self.title.clone(),
            document: if self.body.is_empty() { &self.detail } else { &self.body }.clone(),
            kind: None,
        }
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|it| it.to_lowercase() == label.trim().to_lowercase())
    }
}

pub(super) fn line(text: &str) -> String {
    headline(&text.replace(['\r', '\n', '\t'], " "), 1000).trim().to_owned()
}

pub(super) fn prose(text: &str) -> String {
    printable(&normalise(text)).trim().to_owned()
}

/// Trackers give ids as numbers too, and leave a field out with null or false.
fn word(value: &Value) -> String {
    match value {
        Value::String(text) => line(text),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

#[derive(Deserialize)]
struct Resource {
    columns: Option<Vec<Value>>,
    cards: Vec<Value>,
    #[serde(default)]
    scope: Value,
}

/// A card in a column that the board does not list gets that column, so that none is hidden.
pub(super) fn parse(json: &str, source: &str, asked_for: Option<&str>) -> Result<Listing, String> {
    let Resource { columns, cards, scope } = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let scope = asked_for.map(line).or(Some(word(&scope))).filter(|scope| !scope.is_empty());
    let (mut listing, mut places, mut seen) =
        (Listing { columns: Vec::new(), scope }, HashMap::new(), HashSet::new());
    let mut place = |columns: &mut Vec<SourceColumn>, key: String, title: String| {
        *places.entry(key.clone()).or_insert_with(|| {
            let title = [title, key, "Other".to_owned()].into_iter().find(|it| !it.is_empty());
            columns.push(SourceColumn { title: title.unwrap_or_default(), cards: Vec::new() });
            columns.len() - 1
        })
    };
    for column in columns.iter().flatten() {
        place(&mut listing.columns, word(&column["key"]), word(&column["title"]));
    }
    for (value, number) in cards.iter().zip(1..) {
        let mut card = card(value);
        if card.id.is_empty() || !seen.insert(card.id.clone()) {
            return Err(format!("card {number} has no `id` of its own"));
        }
        // An id may be unique only within its project.
        let within = listing.scope.as_ref().map(|scope| format!("{scope}/")).unwrap_or_default();
        card.origin = (source.to_owned(), within + &card.id);
        let at = place(&mut listing.columns, word(&value["column"]), String::new());
        listing.columns[at].cards.push(card);
    }
    if listing.columns.len() > MAX_COLUMNS {
        return Err(format!("it has more than {MAX_COLUMNS} columns"));
    }
    Ok(listing)
}

fn card(value: &Value) -> SourceCard {
    let fields = value["fields"].as_array().into_iter().flatten();
    let fields: Vec<_> = fields.map(|field| (word(&field["label"]), word(&field["value"]))).collect();
    let is_labels = |name: &str| ["label", "labels", "tag", "tags"].contains(&&*name.to_lowercase());
    let labels = fields.iter().filter(|(name, _)| is_labels(name)).flat_map(|(_, all)| all.split(','));
    let [id, title, subtitle, state] = ["id", "title", "subtitle", "state"].map(|key| word(&value[key]));
    let [detail, body] = ["detail", "body"].map(|key| prose(value[key].as_str().unwrap_or_default()));
    SourceCard {
        title: if title.is_empty() { id.clone() } else { title },
        url: value["url"].as_str().filter(|url| is_web_link(url)).map(str::to_owned),
        urgent: value["urgent"] == true,
        labels: labels.map(|label| label.trim().to_owned()).collect(),
        id,
        subtitle,
        detail,
        state,
        fields,
        body,
        origin: Default::default(),
    }
}

/// A list, alone or under `scopes`.
pub(super) fn parse_scopes(json: &str) -> Result<Vec<Scope>, String> {
    let value: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let list = value.get("scopes").unwrap_or(&value).as_array().ok_or("it is not a list of scopes")?;
    let scope = |value: &Value| {
        let [id, label, note] = ["id", "label", "note"].map(|key| word(&value[key]));
        Scope { label: if label.is_empty() { id.clone() } else { label }, id, note }
    };
    Ok(list.iter().map(scope).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn no_card_is_hidden_or_taken_for_another() {
        let board = json!({"columns": [{"key": 1, "title": "New"}], "scope": "web", "cards": [
            {"id": 7, "column": 1, "title": "A", "subtitle": false, "url": "javascript:alert(1)"},
            {"id": "8", "column": "later", "fields": [{"label": "Tags", "value": "ui, Bug"}]},
        ]});
        let listing = parse(&board.to_string(), "odoo", None).unwrap();
        let [new, later] = &listing.columns[..] else { panic!("{listing:?}") };
        assert_eq!([&new.title, &later.title, &new.cards[0].ticket().source.id], ["New", "later", "web/7"]);
        assert!(new.cards[0].url.is_none() && later.cards[0].has_label("bug"));
        let twins = json!({"cards": [{"id": 1}, {"id": "1"}]}).to_string();
        assert_eq!(parse(&twins, "odoo", None).unwrap_err(), "card 2 has no `id` of its own");
        assert!(parse("{}", "odoo", None).unwrap_err().contains("missing field `cards`"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_control_character_gets_through(text in "(https://)?[ -~\\x00-\\x1b\\x7f-\\x9f日]{0,40}") {
            let card = json!({
                "id": 1, "column": text, "title": text, "subtitle": text, "state": text, "url": text, "body": text,
                "detail": text, "fields": [{"label": text, "value": text}],
            });
            let listing = parse(&json!({"cards": [card]}).to_string(), "x", None).unwrap();
            let SourceColumn { title, cards } = &listing.columns[0];
            let it = &cards[0];
            let lines = [title, &it.title, &it.subtitle, &it.state, &it.fields[0].0, &it.fields[0].1];
            prop_assert!(lines.into_iter().chain(&it.url).all(|line| !line.contains(char::is_control)));
            prop_assert!(!(it.body.clone() + &it.detail).replace(['\n', '\t'], "").contains(char::is_control));
        }
    }
}
