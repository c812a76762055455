//! Words for a card's builder.

use ptln_hub::CommentOnTask;
use ptln_line::Errand;
use ptln_plan::{Found, Note};
use ptln_vocabulary::{Item, TaskStatus, text};

use crate::giving_up::is_in_chain;
use crate::{Board, Card, CardId, Error};

const MAX_BYTES: usize = 16 << 10;
const QUOTED_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub text: String,
    pub line: Option<DiffLine>,
}

/// The line of a diff that a comment is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    pub path: String,
    pub number: u64,
    pub text: String,
}

impl Board {
    /// Gives `comments` to the card's builder as one round, and says what follows.
    pub async fn comment(&self, card: &Card, comments: Vec<Comment>) -> Result<String, Error> {
        self.change(async {
            let words = one_round(&comments)?;
            match self.card(&card.id).await?.id {
                CardId::Task { run, index } => self.comment_on_task(&run, index, words).await,
                CardId::Draft(id) | CardId::Item(id) => {
                    match self.planner.find(&id).await? {
                        Found::Item(item) => return self.comment_on_item(&item, words).await,
                        Found::Draft(draft) => {
                            let document = format!("{}\n\n{words}", draft.outline.document).trim().to_owned();
                            self.planner
                                .note(&draft, Note { document: Some(document), ..Note::default() })
                                .await?;
                        }
                    }
                    Ok("Noted for its builder".to_owned())
                }
            }
        })
        .await
    }

    /// Line `number` of `path` as the card's commit has it.
    pub async fn line_of(&self, card: &Card, path: &str, number: u64) -> Result<DiffLine, Error> {
        let missing =
            |what: String| Error::refused(what, format!("`ptln runs diff {}` shows its change", card.id));
        let commit =
            card.commit.as_ref().ok_or_else(|| missing(format!("Card {} has no commit", card.id)))?;
        let repo = ptln_git::Repo::discover(ptln_process::Launcher::direct(), self.planner.dir()).await?;
        let object = repo.read_objects(&[format!("{commit}:{path}")]).await?.pop().flatten();
        let bytes = object.filter(|(kind, _)| kind == "blob").map(|(_, bytes)| bytes).unwrap_or_default();
        let content = String::from_utf8_lossy(&bytes);
        let line = (number as usize).checked_sub(1).and_then(|at| content.lines().nth(at));
        let line =
            line.ok_or_else(|| missing(format!("The card's commit has no line {number} in {path}")))?;
        Ok(DiffLine { path: path.to_owned(), number, text: line.to_owned() })
    }

    /// One on a container goes to each of its tasks that has not ended.
    async fn comment_on_item(&self, item: &Item, words: String) -> Result<String, Error> {
        let (started, is_any_planned) = self.started_parts(item).await?;
        let (mut reached, mut ended) = (Vec::new(), Vec::new());
        for card in &started {
            let CardId::Task { run, index } = &card.id else { continue };
            if self.task(run, *index).await?.1.has_ended() {
                ended.push(card.id.to_string());
            } else {
                self.comment_on_task(run, *index, words.clone()).await?;
                reached.push(card.id.to_string());
            }
        }
        if started.is_empty() || is_any_planned {
            self.planner.comment(item, &words).await?;
            reached.insert(0, "what is still planned".to_owned());
        }
        let (to, not_to) = (text::some_of(&reached, 5), text::some_of(&ended, 5));
        match (reached.is_empty(), ended.is_empty()) {
            _ if started.is_empty() => Ok("Noted for its builder".to_owned()),
            (true, _) => Err(Error::refused(
                format!("All its tasks have ended: {not_to}"),
                "Comment on the one that should change",
            )),
            (_, true) => Ok(format!("Noted for {to}")),
            _ => Ok(format!("Noted for {to}, but not for what has ended: {not_to}")),
        }
    }

    async fn comment_on_task(&self, run: &str, index: u32, words: String) -> Result<String, Error> {
        let (run, task) = self.task(run, index).await?;
        if is_in_chain(&run, &task) {
            let message = format!("Task {index} is already part of its chain's branch");
            return Err(Error::refused(message, "Add a new task for the change"));
        }
        self.hub().call(CommentOnTask { run: run.id.clone(), index, text: words }).await?;
        // It may have ended just now, with its owner gone.
        if !task.has_ended() && !self.line().task(&run, index).await?.has_ended() {
            let is_running = self.line().remit(&run.id)?.is_some_and(|remit| remit.covers(&task));
            return Ok(match is_running {
                true => "Its builder will get it before the task ends".to_owned(),
                false => "Noted. Nothing is running it, so its builder gets this once you continue its run"
                    .to_owned(),
            });
        }
        let errand =
            if task.status == TaskStatus::Done { Errand::Task(index) } else { Errand::Onward(index) };
        self.send(&run, errand).await?;
        Ok("Sent back to its builder".to_owned())
    }
}

fn one_round(comments: &[Comment]) -> Result<String, Error> {
    let word = |Comment { text: said, line }: &Comment| {
        let said = text::normalise(said).trim().to_owned();
        (!said.is_empty()).then(|| match line {
            Some(DiffLine { path, number, text: line }) => {
                format!("On {path}:{number}\n> {}\n{said}", text::headline(line, QUOTED_CHARS))
            }
            None => said,
        })
    };
    let words = comments.iter().filter_map(word).collect::<Vec<_>>().join("\n\n");
    if words.is_empty() || words.len() > MAX_BYTES {
        return Err(Error::refused("A round of comments has from 1 character to 16 KiB", "Write it again"));
    }
    Ok(words)
}
