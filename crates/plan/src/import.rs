//! Taking in tickets from other tools. One that the gate lets through is filed, and any other becomes a draft.

use ptln_hub::{DraftFilter, ItemFilter, ListDrafts, SaveDraft};
use ptln_line::Observer;
use ptln_vocabulary::{Author, Background, Criterion, ItemKind, Source, text};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::written::one_line;
use crate::{Error, Found, Note, Planner};

#[derive(Clone, Debug, Default)]
pub struct Ticket {
    pub source: Source,
    pub title: String,
    /// Markdown. A list under a heading about acceptance gives its criteria.
    pub document: String,
    pub kind: Option<ItemKind>,
}

#[derive(Clone, Debug)]
pub struct Imported {
    pub found: Found,
    /// `imported`, `updated` or `unchanged`.
    pub change: &'static str,
}

impl Planner {
    /// Importing a ticket again updates whatever nobody has rewritten here since.
    pub async fn import(&self, mut ticket: Ticket, observer: Observer<'_>) -> Result<Imported, Error> {
        let (importer, idea) = (self.on_behalf_of(Author::Import), ticket.tidy()?);
        let (source, repo) = (Some(ticket.source.clone()), Some(self.repo.clone()));
        let change =
            |old: &Background| if old.idea == idea && old.source == source { "unchanged" } else { "updated" };
        let renewed =
            |old: &Background| Background { idea: idea.clone(), source: source.clone(), ..old.clone() };

        let filter = ItemFilter { source: source.clone(), ..ItemFilter::default() };
        if let Some(mut item) = self.items(filter).await?.pop() {
            let old = item.background.clone().unwrap_or_default();
            if change(&old) != "unchanged" {
                item.background = Some(renewed(&old));
                if item.build.is_none() {
                    follow(&old.idea, &idea, &mut item.title, &mut item.document, &mut item.criteria);
                    let base = self.base(observer).await?;
                    // What it now lacks keeps it from starting, and the ticket's owner may yet mend that.
                    item = self.gate(vec![item], Vec::new(), Some((&base, observer))).await?.items.remove(0);
                }
                self.revise(vec![item.clone()], "imported again").await?;
            }
            return Ok(Imported { change: change(&old), found: Found::Item(item) });
        }

        let filter = DraftFilter { repo, source: source.clone(), ..DraftFilter::default() };
        let (mut draft, change) = match self.hub().call(ListDrafts { filter }).await?.pop() {
            Some(draft) if change(&draft.background) == "unchanged" => {
                return Ok(Imported { found: Found::Draft(draft), change: "unchanged" });
            }
            Some(draft) => (draft, "updated"),
            None => (importer.new_draft("")?, "imported"),
        };
        let outline = &mut draft.outline;
        follow(
            &draft.background.idea,
            &idea,
            &mut outline.title,
            &mut outline.document,
            &mut outline.criteria,
        );
        draft.background = renewed(&draft.background);
        importer.take_in(&mut draft, Note { kind: ticket.kind, ..Note::default() })?;
        let draft = self.hub().call(SaveDraft(draft)).await?;
        // Whoever has begun to plan it says when that is done.
        let is_as_written = draft.outline.children.is_empty()
            && draft.outline.criteria == criteria_in(&draft.outline.document);
        // Most tickets fall at the first step, which needs no checkout.
        if is_as_written && self.assess(&draft).await?.passes() {
            let assessment = self.assess_on_base(&draft, observer).await?;
            if assessment.passes() {
                let item = self.put_on_file(&draft, assessment).await?.items.remove(0);
                return Ok(Imported { found: Found::Item(item), change });
            }
        }
        Ok(Imported { found: Found::Draft(draft), change })
    }
}

impl Ticket {
    /// Gives its text as one: the title, a blank line and the document.
    fn tidy(&mut self) -> Result<String, Error> {
        const MAX_BYTES: usize = 256 << 10;
        let Self { source, title, document, .. } = self;
        (source.tool, source.id, *title) = (one_line(&source.tool), one_line(&source.id), one_line(title));
        source.url.take_if(|url| !url.starts_with("https://") && !url.starts_with("http://"));
        if source.tool.is_empty() || source.id.is_empty() || title.is_empty() {
            return Err(Error::refused(
                "A ticket needs a title, its tool's name and its id there",
                "Give all three",
            ));
        }
        let all = [&source.tool, &source.id, &*title, &*document].into_iter().chain(&source.url);
        if all.map(String::len).sum::<usize>() > MAX_BYTES {
            return Err(Error::refused("The ticket is longer than 256 KiB", "Shorten it"));
        }
        Ok(format!("{title}\n\n{}", text::normalise(document).trim()))
    }
}

/// Moves each field that is still as the ticket's `old` text gave it on to its `new` text.
fn follow(old: &str, new: &str, title: &mut String, document: &mut String, criteria: &mut Vec<Criterion>) {
    let [(old_title, old_document), (new_title, new_document)] =
        [old, new].map(|text| text.split_once("\n\n").unwrap_or((text, "")));
    if title == old_title {
        *title = new_title.to_owned();
    }
    if document == old_document {
        *document = new_document.to_owned();
    }
    if *criteria == criteria_in(old_document) {
        *criteria = criteria_in(new_document);
    }
}

/// The list under a heading about acceptance. An entry is a command if it is only code, or code that "passes".
fn criteria_in(markdown: &str) -> Vec<Criterion> {
    let (mut criteria, mut is_listing, mut words, mut code) = (Vec::new(), false, String::new(), Vec::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::Item | Tag::Paragraph) => {
                (words, code) = Default::default()
            }
            Event::Text(text) => words += &text,
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            Event::Code(span) => {
                words += &format!("`{span}`");
                code.push(span.to_string());
            }
            Event::End(TagEnd::Heading(_)) => is_listing = words.to_lowercase().contains("acceptance"),
            // A line in bold often stands for a heading.
            Event::End(TagEnd::Paragraph) if words.to_lowercase().starts_with("acceptance criteria") => {
                is_listing = true
            }
            Event::End(TagEnd::Item) if is_listing => {
                let entry = std::mem::take(&mut words);
                let text = ["[ ]", "[x]", "[X]"]
                    .iter()
                    .find_map(|tick| entry.strip_prefix(tick))
                    .unwrap_or(&entry)
                    .trim();
                let rest = |span: &String| text.replace(&format!("`{span}`"), "").to_lowercase();
                let is_run = |span: &String| {
                    matches!(
                        rest(span).trim_matches([' ', '.']),
                        "" | "passes" | "succeeds" | "exits 0" | "must pass"
                    )
                };
                let command = code.pop().filter(is_run);
                criteria.extend((!text.is_empty()).then(|| Criterion {
                    text: text.to_owned(),
                    command,
                    ..Criterion::default()
                }));
            }
            _ => {}
        }
    }
    criteria
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_list_about_acceptance_gives_criteria() {
        let ticket = "- `rm -rf x`\n\n## Acceptance Criteria\n- [ ] `make check` passes.\n- `total()` returns 3\n\n\
            ## Notes\n- `true`";
        let found: Vec<_> = criteria_in(ticket).into_iter().map(|it| (it.text, it.command)).collect();
        let expected = [("`make check` passes.", Some("make check")), ("`total()` returns 3", None)];
        assert_eq!(found, expected.map(|(text, command)| (text.to_owned(), command.map(str::to_owned))));
    }
}
