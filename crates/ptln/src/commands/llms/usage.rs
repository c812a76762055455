use std::collections::BTreeMap;

use anstyle::Style;
use ptln_sessions::{Catalog, Spending};
use ptln_vocabulary::{Usage, text};
use serde_json::{Value, json};

use super::ls::Narrowing;
use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, BOLD, PLAIN};

/// Add up tokens and cost by day, project and model, over every session
///
/// A cost is shown only where the engine reported one.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these tables
    #[arg(long, value_delimiter = ',', default_value = "day,project,model", ignore_case = true)]
    by: Vec<Grouping>,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Grouping {
    Day,
    Project,
    Model,
    Engine,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    usage: Usage,
    unpriced_tokens: u64,
}

pub(super) fn run(cx: &Context, catalog: &mut Catalog, args: Args) -> CommandResult {
    let spending = catalog.spending(&args.narrowing.filter(cx)?)?;
    let mut total = Sum::default();
    spending.items.iter().for_each(|spent| total.add(spent));
    let tables: Vec<_> = args.by.iter().map(|by| (by.word(), by.sums(&spending.items))).collect();
    let json = || {
        let mut document = json!({"total": total.json(json!({}))});
        for (word, sums) in &tables {
            document[format!("by_{word}")] =
                sums.iter().map(|(name, sum)| sum.json(json!({*word: name}))).collect();
        }
        document
    };
    cx.ui.report(json, || {
        let mut rows = Vec::new();
        for (word, sums) in tables.iter().filter(|(_, sums)| !sums.is_empty()) {
            let heading =
                [&*word.to_uppercase(), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "TOKENS", "COST"];
            rows.push(heading.map(|name| (BOLD, name.to_owned())).into());
            rows.extend(
                sums.iter().map(|(name, sum)| sum.row(PLAIN, name.as_deref().unwrap_or("(unknown)"))),
            );
            rows.push(Vec::new());
        }
        if rows.is_empty() {
            return "No session has reported any tokens\n".to_owned();
        }
        rows.push(total.row(BOLD, "Total"));
        ui::table(&rows)
    });
    super::warn(cx, &spending.problems);
    Ok(Exit::Done)
}

impl Grouping {
    fn word(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Project => "project",
            Self::Model => "model",
            Self::Engine => "engine",
        }
    }

    /// Days come in order, and anything else with the most tokens first.
    fn sums(self, spending: &[Spending]) -> Vec<(Option<String>, Sum)> {
        let mut sums = BTreeMap::<_, Sum>::new();
        for spent in spending {
            let name = match self {
                Self::Day => Some(spent.day.to_string()),
                Self::Project => spent.project.as_ref().map(|project| project.display().to_string()),
                Self::Model => spent.model.clone(),
                Self::Engine => Some(spent.engine.to_string()),
            };
            sums.entry(name).or_default().add(spent);
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        if self != Self::Day {
            sums.sort_by_key(|(_, sum)| std::cmp::Reverse(sum.usage.tokens()));
        }
        sums
    }
}

impl Sum {
    fn add(&mut self, spent: &Spending) {
        self.usage += spent.usage;
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(spent.unpriced_tokens);
    }

    fn json(&self, mut named: Value) -> Value {
        let Usage { input, output, cache_read, cache_write, cost_usd } = self.usage;
        let counts = [
            ("input", input),
            ("output", output),
            ("cache_read", cache_read),
            ("cache_write", cache_write),
            ("tokens", self.usage.tokens()),
            ("unpriced_tokens", self.unpriced_tokens),
        ];
        counts.into_iter().for_each(|(name, count)| named[name] = count.into());
        // Shares of a reported cost add up to it only within rounding.
        named["cost_usd"] = cost_usd.map(|cost| (cost * 1e9).round() / 1e9).into();
        named
    }

    fn row(&self, style: Style, name: &str) -> Vec<(Style, String)> {
        let Usage { input, output, cache_read, cache_write, cost_usd } = self.usage;
        let cost = match (cost_usd.map(text::dollars), self.unpriced_tokens) {
            (None, _) => "not reported".to_owned(),
            (Some(cost), 0) => cost,
            (Some(cost), unpriced) => {
                format!("{cost}, and not reported for {} tokens", text::tokens(unpriced))
            }
        };
        let counts = [input, output, cache_read, cache_write, self.usage.tokens()].map(text::tokens);
        [text::headline(name, 200)]
            .into_iter()
            .chain(counts)
            .chain([cost])
            .map(|cell| (style, cell))
            .collect()
    }
}
