//! The specificity gate: the one judgment of whether work can be handed to a builder that will not ask.

use ptln_line::{Observer, Rehearsal};
use ptln_vocabulary::{Criterion, Direction, Item, ItemKind, text, words};

use crate::{Error, Planner, readiness, target};

/// Of a task's title, document and criteria together.
pub(crate) const MAX_TASK_CHARS: usize = 4000;
const MAX_TITLE_CHARS: usize = 200;
const LACKS_LISTED: usize = 30;

words! {
    /// What work must have, in the order in which to see to it.
    Requirement {
        Questions = "questions",
        Title = "title",
        Target = "target",
        Criteria = "criteria",
        /// A command that fails before the change and passes after it.
        Provable = "provable",
        Size = "size",
        Order = "order",
        /// Each command fares on the base as its direction says.
        Trial = "trial",
    }
}

/// One thing that is missing.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Lack {
    pub requirement: Requirement,
    /// The title of the item that lacks it, unless it is the plan as a whole.
    pub item: Option<String>,
    pub message: String,
}

impl Lack {
    pub(crate) fn new(requirement: Requirement, item: Option<&Item>, message: impl Into<String>) -> Self {
        let item = item.map(|item| text::headline(&item.title, 60)).filter(|title| !title.is_empty());
        Self { requirement, item, message: message.into() }
    }
}

impl std::fmt::Display for Lack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.item.iter().try_for_each(|title| write!(f, "\"{title}\": "))?;
        f.write_str(&self.message)
    }
}

/// What the gate found.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub lacks: Vec<Lack>,
    pub warnings: Vec<String>,
    /// The commands that were not tried, since nobody has approved them.
    pub unproven: Vec<String>,
    /// How each acceptance command fails on the base.
    pub failures: Vec<String>,
    /// What was judged, with its readiness.
    pub items: Vec<Item>,
}

impl Assessment {
    pub fn passes(&self) -> bool {
        self.lacks.is_empty()
    }

    /// Says exactly what is missing, under `heading`.
    pub fn refusal(&self, heading: &str) -> String {
        let listed =
            self.lacks.iter().take(LACKS_LISTED).map(|lack| lack.to_string().replace('\n', "\n    "));
        let more = self.lacks.len().checked_sub(LACKS_LISTED).filter(|&more| more > 0);
        let lines = listed.chain(more.map(|more| format!("and {more} more")));
        lines.fold(format!("{heading}:"), |all, line| format!("{all}\n  - {line}"))
    }
}

impl Planner {
    /// Judges `items`, which come with the containers and backgrounds that bear on them.
    ///
    /// Their commands are tried on `base`, if there is one and nothing else is missing.
    pub(crate) async fn gate(
        &self,
        items: Vec<Item>,
        lacks: Vec<Lack>,
        base: Option<(&Rehearsal, Observer<'_>)>,
    ) -> Result<Assessment, Error> {
        let mut found = Assessment { lacks, items, ..Assessment::default() };
        found.lacks.extend(found.items.iter().flat_map(lacks_of));
        self.judge_marks(&mut found).await?;
        if let Some((base, observer)) = base.filter(|_| found.passes()) {
            self.try_commands(&mut found, base, observer).await?;
        }
        found.lacks.sort_by_key(|lack| lack.requirement);
        found.warnings.extend(found.items.iter().flat_map(readiness::pins));
        let mut seen = std::collections::HashSet::new();
        found.warnings.retain(|warning| seen.insert(warning.clone()));
        readiness::score(&mut found.items);
        Ok(found)
    }
}

fn lacks_of(item: &Item) -> Vec<Lack> {
    let questions = item.background.iter().flat_map(|background| &background.questions).zip(1..);
    let open = questions.filter(|(question, _)| question.answer.is_none()).map(|(question, number)| {
        Lack::new(
            Requirement::Questions,
            None,
            format!("open question {number} is unanswered: {}", question.text),
        )
    });
    let mut lacks: Vec<_> = open.collect();
    let mut require = |holds: bool, requirement, message: &str| {
        lacks.extend((!holds).then(|| Lack::new(requirement, Some(item), message)));
    };
    require(!item.title.is_empty(), Requirement::Title, &format!("a {} has no title", item.kind));
    let message = format!("its title is longer than {MAX_TITLE_CHARS} characters");
    require(item.title.chars().count() <= MAX_TITLE_CHARS, Requirement::Size, &message);
    if item.kind != ItemKind::Task {
        return lacks;
    }

    let message =
        "it names no target; say which file, folder, symbol or route it changes, as in `src/cart.rs`";
    require(!target::of(item).is_empty(), Requirement::Target, message);
    let commands = || item.criteria.iter().filter(|criterion| criterion.command.is_some());
    let proof = "a criterion whose `command` fails now and passes once the work is done";
    match (item.criteria.is_empty(), commands().next().is_some()) {
        (true, _) => require(
            false,
            Requirement::Criteria,
            &format!("it has no acceptance criteria, and so no executable check; add {proof}"),
        ),
        (_, false) => {
            require(false, Requirement::Provable, &format!("it has no executable check; add {proof}"))
        }
        _ => require(
            commands().any(|criterion| criterion.direction == Direction::Acceptance),
            Requirement::Provable,
            &format!("its executable checks are all guards, so none is an acceptance check; add {proof}"),
        ),
    }
    let size = size_of(item);
    let message = format!("it has {size} characters, over the {MAX_TASK_CHARS} of one task; split it");
    require(size <= MAX_TASK_CHARS, Requirement::Size, &message);
    lacks
}

pub(crate) fn size_of(item: &Item) -> usize {
    let criteria =
        item.criteria.iter().flat_map(|Criterion { text, command, .. }| command.iter().chain([text]));
    criteria.chain([&item.title, &item.document]).chain(&item.targets).map(|text| text.chars().count()).sum()
}
