//! Getting work onto the board, and starting it.

use std::collections::{HashMap, HashSet};

use ptln_board::{Board, CardId, Error, Move};
use ptln_line::Observer;
use ptln_plan::{Filed, Filing, Note, render};
use ptln_vocabulary::{Item, Readiness, short_id};

use super::{BoardView, Departure, Outcome, explain, refuse};
use crate::Choice;
use crate::screen::{Input, Screen};

/// What the form's job is about.
const FORM: &str = "form";

impl BoardView {
    pub(super) fn is_filing(&self) -> bool {
        self.jobs.doing(FORM).is_some()
    }

    pub(super) fn fill_in(&mut self, input: &Input) -> Outcome {
        if input.is_cancel() {
            self.form.is_open = false;
        } else if self.form.edit(input) {
            let note = self.form.note();
            let work = async move |board: Board, observer: Observer<'_>| {
                let planner = board.planner();
                Ok((planner.file(planner.new_draft("")?, note.clone(), observer).await, note))
            };
            self.undertake(FORM.to_owned(), "Trying its check on the base".to_owned(), work, Self::hear_gate);
        }
        Ok(None)
    }

    fn hear_gate(&mut self, (filing, note): (Result<Filing, Error>, Note)) {
        self.form.refusal = match filing {
            Ok(Filing::Filed(filed)) => return self.announce(filed, &note),
            Ok(Filing::Refused(found)) => found.refusal("That is not specific enough to file"),
            Err(error) => explain(&error),
        };
        if !self.form.is_open {
            self.report(format!("{}\nn goes back to it", self.form.refusal));
        }
    }

    fn announce(&mut self, Filed { items, warnings, overlaps, .. }: Filed, note: &Note) {
        self.form.refusal.clear();
        // What has been typed since stays.
        if self.form.note() == *note
            && std::mem::take(&mut self.form).is_open
            && self.grid.select(&items[0].id)
        {
            self.seen = self.sighting();
        }
        let said = format!("Filed {}. {}.", items[0].name(), render::NOTHING_STARTED);
        let overlaps = overlaps.iter().map(|item| format!("It may overlap {}", item.name()));
        self.say([said].into_iter().chain(warnings).chain(overlaps).collect::<Vec<_>>().join("\n"));
    }

    pub(super) async fn describe(&mut self, screen: &mut Screen) -> Outcome {
        let about = "An agent reads the repository, asks what it needs to, and files a plan. Nothing starts.";
        let idea = screen.ask("Describe a problem", about, "").await?;
        Ok(idea.filter(|idea| !idea.is_empty()).map(Departure::Describe))
    }

    pub(super) async fn promote(&mut self, screen: &mut Screen) -> Outcome {
        let items = self.board.planner().search("", None).await?;
        let by_id: HashMap<_, _> = items.iter().map(|item| (&item.id, item)).collect();
        let lineage =
            |item| std::iter::successors(Some(item), |it: &&Item| by_id.get(it.parent.as_ref()?).copied());
        let (mut waiting, mut listed, mut unproven) = (Vec::new(), HashSet::new(), HashSet::new());
        for task in items.iter().filter(|item| item.is_planned()) {
            let lineage: Vec<_> = lineage(task).collect();
            if lineage.iter().any(|item| !item.unproven.is_empty()) {
                unproven.extend(lineage.iter().map(|item| &item.id));
            }
            waiting.extend(lineage.into_iter().rev().enumerate().filter(|(_, item)| listed.insert(&item.id)));
        }
        if waiting.is_empty() {
            return refuse("Nothing is planned. n files work, and D describes a problem");
        }
        let choice = |&(depth, item): &(usize, &Item)| {
            let standing = match unproven.contains(&item.id) {
                true => "unproven".to_owned(),
                false => format!("{}/{}", item.readiness.score, Readiness::BEST),
            };
            let name = format!("{}{}", "  ".repeat(depth), item.title);
            Choice::new(name, format!("{} {standing} {}", item.kind, short_id(&item.id)))
        };
        let choices: Vec<_> = waiting.iter().map(choice).collect();
        let Some(at) = screen.choose("Promote: this starts it", &choices).await? else { return Ok(None) };
        let id = &waiting[at].1.id;
        let card = self.board.card(&CardId::Item(id.clone())).await?;
        self.make(screen, card, if unproven.contains(id) { Move::Approve } else { Move::Start }).await
    }
}
