//! Worklists: plain text with one task a line, or Markdown with one task a list item or section.

use std::collections::BTreeSet;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use ptln_vocabulary::{Run, Task, text};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use crate::Error;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TASK_BYTES: usize = 1 << 20;
const MAX_TASKS: usize = 100_000;

#[derive(Debug, Default)]
pub struct Worklist {
    pub tasks: Vec<String>,
    /// The first line of prose that belongs to no task, which its author may not expect.
    pub left_out: Option<String>,
}

/// The tasks in a file. Its name says whether it is Markdown.
pub fn read(path: &Path) -> Result<Worklist, Error> {
    let text = read_text(path, MAX_FILE_BYTES)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(if extension == "md" || extension == "markdown" {
        markdown(&text)
    } else {
        Worklist { tasks: lines(&text), left_out: None }
    })
}

/// A text file that the user named.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    let unusable =
        |reason: &str, hint| Error::refused(format!("Cannot use {}: {reason}", path.display()), hint);
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| unusable(&error.to_string(), "Check the path"))?;
    if bytes.len() as u64 > limit {
        return Err(unusable(
            &format!("it is larger than {}", bytesize::ByteSize(limit)),
            "Split or shorten it",
        ));
    }
    text::decode(&bytes).map_err(|reason| unusable(reason, "Save it again, and retry"))
}

pub(crate) fn validate(tasks: &[String]) -> Result<(), Error> {
    if tasks.iter().all(|task| task.trim().is_empty()) {
        return Err(Error::EmptyWorklist);
    }
    if tasks.len() > MAX_TASKS {
        return Err(Error::refused(format!("The worklist has more than {MAX_TASKS} tasks"), "Split it"));
    }
    for (task, number) in tasks.iter().zip(1..) {
        if let Some(later) = prerequisites(task).into_iter().find(|index| !(1..number).contains(index)) {
            let message =
                format!("Task {number} is to come after task {later}, which is not listed before it");
            return Err(Error::refused(message, "Tasks count from 1; --dry-run lists them"));
        }
    }
    match tasks.iter().position(|task| task.len() > MAX_TASK_BYTES) {
        Some(at) => {
            let hint = "Put the detail in a file of the repository, and name that in the task";
            Err(Error::refused(format!("Task {} is longer than 1 MiB", at + 1), hint))
        }
        None => Ok(()),
    }
}

/// The tasks of its run that `task` builds on.
pub fn prerequisites_of(task: &Task) -> BTreeSet<u32> {
    task.promotion.as_ref().map_or_else(|| prerequisites(&task.text), |promotion| promotion.after.clone())
}

/// The tasks that would be built on task `index`, directly or not. In a chain, that is every later one.
pub fn dependents(run: &Run, tasks: &[Task], index: u32) -> BTreeSet<u32> {
    let mut found = BTreeSet::from([index]);
    for task in tasks.iter().filter(|task| task.index > index && !task.discarded) {
        if run.spec.chain.is_some() || !prerequisites_of(task).is_disjoint(&found) {
            found.insert(task.index);
        }
    }
    found.split_off(&(index + 1))
}

/// The last task that has forked from `task`'s work, and would bring that along whatever became of it.
///
/// Commits do not tell, since a task's changes with each round and is cleared by an empty one.
pub fn last_built_on<'t>(
    run: &Run,
    tasks: &'t [Task],
    task: &Task,
    counts: impl Fn(&Task) -> bool,
) -> Option<&'t Task> {
    // A chain passes over a link that has left nothing.
    if task.has_landed() || task.discarded || (run.spec.chain.is_some() && task.branch.is_none()) {
        return None;
    }
    let later = dependents(run, tasks, task.index);
    tasks
        .iter()
        .rfind(|it| later.contains(&it.index) && it.branch.is_some() && !it.has_landed() && counts(it))
}

/// The tasks that one builds on, which it names at the end of its first line: `(after 2)`, `(after #1 and #3)`.
pub(crate) fn prerequisites(task: &str) -> BTreeSet<u32> {
    let first_line = task.lines().next().unwrap_or_default().trim_end().trim_end_matches('.');
    let Some((_, remark)) = first_line.strip_suffix(')').and_then(|line| line.rsplit_once('(')) else {
        return BTreeSet::new();
    };
    let remark = remark.to_lowercase();
    let words = remark.strip_prefix("after").unwrap_or_default().split([' ', ',', '#', ':']);
    let numbers = words.filter(|word| !["", "and", "task", "tasks"].contains(word)).map(str::parse);
    numbers.collect::<Result<_, _>>().unwrap_or_default()
}

/// The lines that are neither blank nor comments.
pub fn lines(text: &str) -> Vec<String> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect()
}

/// A block at the top level of a Markdown document.
enum Block {
    Heading(HeadingLevel),
    /// Whether it has a checkbox, and if so whether that is ticked.
    Item(Option<bool>),
    Prose,
}

/// A part of a Markdown document under one heading.
struct Section {
    range: Range<usize>,
    has_prose: bool,
    /// Whether all its items are ticked, if it has any.
    done: Option<bool>,
}

/// Where sections are described in prose, their lists are details and each section is a task. Otherwise
/// the list items are the tasks; with no list, the sections, the paragraphs, or a lone paragraph's lines.
fn markdown(text: &str) -> Worklist {
    let blocks = blocks(text);
    let sections = sections(&blocks, text.len());
    let has = |wanted: fn(&Block) -> bool| {
        blocks.iter().filter(move |(block, _)| wanted(block)).map(|(_, range)| range)
    };
    let prose: Vec<_> = has(|block| matches!(block, Block::Prose)).collect();
    let open: Vec<_> =
        sections.iter().filter(|section| section.has_prose || section.done != Some(true)).collect();
    // A checkbox usually marks a task, so it takes more prose to outweigh one.
    let described = match has(|block| matches!(block, Block::Item(Some(_)))).next() {
        Some(_) => open.iter().all(|section| section.has_prose || section.done.is_none()),
        None => open.iter().any(|section| section.has_prose),
    };
    let has_items = has(|block| matches!(block, Block::Item(_))).next().is_some();

    let (tasks, left_out): (Vec<_>, _) = if has_items && !(described && open.len() > 1) {
        let items = has(|block| matches!(block, Block::Item(None | Some(false))));
        (items.map(|range| item_text(&text[range.clone()])).collect(), prose.first())
    } else if let Some(first) = sections.first() {
        let tasks =
            open.iter().map(|it| text[it.range.clone()].trim().trim_start_matches('#').trim().to_owned());
        (tasks.collect(), prose.first().filter(|range| range.start < first.range.start))
    } else if let [paragraph] = prose[..] {
        (lines(&text[paragraph.clone()]), None)
    } else {
        (prose.iter().map(|&range| text[range.clone()].trim().to_owned()).collect(), None)
    };
    let tasks = tasks.into_iter().filter(|task| !task.is_empty()).collect();
    Worklist { tasks, left_out: left_out.map(|&range| text::headline(&text[range.clone()], 60)) }
}

fn blocks(text: &str) -> Vec<(Block, Range<usize>)> {
    let (mut blocks, mut depth) = (Vec::new(), 0);
    let mut in_list = false;
    let options = Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match &event {
            Event::Start(tag) if depth == 0 => {
                in_list = matches!(tag, Tag::List(_));
                match tag {
                    Tag::Heading { level, .. } => blocks.push((Block::Heading(*level), range)),
                    Tag::Paragraph | Tag::CodeBlock(_) => blocks.push((Block::Prose, range)),
                    _ => {}
                }
            }
            Event::Start(Tag::Item) if depth == 1 && in_list => blocks.push((Block::Item(None), range)),
            // The item's own marker is directly in it or in its first paragraph; deeper ones are steps.
            Event::TaskListMarker(ticked) if depth <= 3 && in_list => {
                if let Some((Block::Item(checkbox), _)) = blocks.last_mut() {
                    *checkbox = Some(*ticked);
                }
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

/// Each section of the highest level below the document's title.
fn sections(blocks: &[(Block, Range<usize>)], end: usize) -> Vec<Section> {
    let mut levels: Vec<_> = blocks
        .iter()
        .filter_map(|(block, _)| if let Block::Heading(level) = block { Some(*level) } else { None })
        .collect();
    if levels.first() == Some(&HeadingLevel::H1) && !levels[1..].contains(&HeadingLevel::H1) {
        levels.remove(0);
    }
    let top = levels.into_iter().min();
    let mut sections: Vec<Section> = Vec::new();
    for (block, range) in blocks {
        match (block, sections.last_mut()) {
            (Block::Heading(level), previous) if Some(*level) == top => {
                previous.into_iter().for_each(|previous| previous.range.end = range.start);
                sections.push(Section { range: range.start..end, has_prose: false, done: None });
            }
            (Block::Prose, Some(section)) => section.has_prose = true,
            (Block::Item(checkbox), Some(section)) => {
                section.done = Some(section.done != Some(false) && *checkbox == Some(true));
            }
            _ => {}
        }
    }
    sections
}

/// A list item without its bullet, its checkbox or the indentation that they caused.
fn item_text(source: &str) -> String {
    let content = source.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let content =
        content.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(content).trim_start_matches([' ', '\t']);
    let indent = source.len() - content.len();
    let dedent = |line: &str| {
        let spaces = line.len() - line.trim_start_matches([' ', '\t']).len();
        line[spaces.min(indent)..].trim_end().to_owned()
    };
    content
        .strip_prefix("[ ]")
        .unwrap_or(content)
        .lines()
        .map(dedent)
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn list_items_are_tasks_with_all_that_is_under_them() {
        let text = "# Backlog\n\nFor March.\n\n- [ ] Add a toggle\n  in the navbar\n  - [x] step\n\n  ```\n  # code\n  ```\n\
                    - [X] Done already\n\n## Later\n\n1. Second\n<!-- - not this -->\n";
        assert_eq!(
            markdown(text).tasks,
            ["Add a toggle\nin the navbar\n- [x] step\n\n```\n# code\n```", "Second"]
        );
        assert_eq!(markdown("## Bugs\n- a\n- b\n## Ideas\n- c\n").tasks, ["a", "b", "c"]);
    }

    #[test]
    fn prose_is_never_dropped_in_silence() {
        let text =
            "## Dark mode\nA toggle.\n- [ ] persists\n\n## Export\nAs CSV.\n\n## Done\n- [x] Billing\n";
        assert_eq!(markdown(text).tasks, ["Dark mode\nA toggle.\n- [ ] persists", "Export\nAs CSV."]);
        assert_eq!(markdown("## A\nA toggle.\n## B\n- header\n").tasks, ["A\nA toggle.", "B\n- header"]);
        let checklist = markdown("## Bugs\nFrom March.\n\n- [ ] a\n- [x] b\n## Ideas\n- [ ] c\n");
        assert_eq!(
            (checklist.tasks.join(" ").as_str(), checklist.left_out.as_deref()),
            ("a c", Some("From March."))
        );
        assert_eq!(markdown("## Bugs\nFrom March.\n\n- [ ] a\n## Done\n- [x] d\n").tasks, ["a"]);
        assert_eq!(
            markdown("## A\nThis.\n\n- [x] agreed\n\n## Typo\n").tasks,
            ["A\nThis.\n\n- [x] agreed", "Typo"]
        );
        assert_eq!(markdown("One, hard\nwrapped.\n\nTwo.\n").tasks, ["One, hard\nwrapped.", "Two."]);
        assert_eq!(markdown("## Soon\nUse tabs.\n- a\n").left_out.as_deref(), Some("Use tabs."));
    }

    #[test]
    fn described_sections_are_tasks() {
        let text = "# Plan\n\n## Toggle\nIn the navbar.\n- dark\n### Notes\nx\n\n## Search\nFast.\n";
        assert_eq!(markdown(text).tasks, ["Toggle\nIn the navbar.\n- dark\n### Notes\nx", "Search\nFast."]);
        assert_eq!(markdown("# Plan\n\nfirst\nsecond\n").tasks, ["first", "second"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_trimmed_tasks(text in "(- |1\\. |\\[ \\] |\\[x\\] |#|## |> |```|---|\n| |\t|é|a){0,40}") {
            for task in markdown(&text).tasks.into_iter().chain(lines(&text)) {
                prop_assert!(!task.is_empty() && task.trim() == task);
            }
        }

        #[test]
        fn a_list_comes_back_as_written(tasks in prop::collection::vec("[a-zé]{1,9}(\n[a-z]{1,9}){0,2}", 1..6)) {
            let text: String = tasks.iter().map(|task| format!("- [ ] {}\n", task.replace('\n', "\n  "))).collect();
            prop_assert_eq!(markdown(&text).tasks, tasks);
        }
    }
}
