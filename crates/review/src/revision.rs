//! Having the person's own engine draw the next version, in one read-only turn.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_line::{Consultation, Error, Observer};
use ptln_plan::{Found, Planner, marks, render};
use ptln_process::Launcher;
use ptln_vocabulary::{Author, ExampleVersion, RunOptions, short_id, text};

use crate::Server;
use crate::shelf::{Shelf, conflict};

/// The whole page has to come back in one reply, of which 256 KiB is kept.
const MAX_REVISED_BYTES: usize = 200 << 10;
const MAX_PLAN_BYTES: usize = 32 << 10;

const RULES: &str = "\
You are drawing a worked example: one HTML page that shows a person what planned work will look like, before \
anything is built. You may read the repository to match its look and its words. Change no file.

- The page is self-contained. It can load nothing and send nothing, so styles and scripts are inline, pictures are \
inline SVG, and there are no web fonts, links to other pages, storage or dialogs such as alert().
- It works at 390, 820 and 1280 pixels wide, and has realistic sample data.
- Each part that someone might point at has an `id`. Keep the ids that are there: marks are attached to them.
- Reply with one sentence on what you did, and then the whole page, from `<!doctype html>` to `</html>`.";

pub(crate) struct Request {
    pub(crate) id: String,
    dir: PathBuf,
    /// What follows the rules and the plan in the prompt.
    task: String,
}

impl Request {
    /// Refuses what could not work before anything is spent on it.
    pub(crate) async fn new(shelf: &Shelf, id: String, from: Option<u32>) -> Result<Self, Error> {
        let (subject, example) = shelf.get(&id).await?;
        let Some(from) = from else {
            if example.latest() > 0 {
                return Err(conflict("There is an example already; mark it up and revise it"));
            }
            return Ok(Self {
                id,
                dir: subject.repo,
                task: "Draw the first version from the plan.".to_owned(),
            });
        };
        let page = shelf.page(&id, from).await?;
        if page.len() > MAX_REVISED_BYTES {
            return Err(conflict("The page is over 200 KiB, too long for one reply; publish a smaller one"));
        }
        let asked = example.marks.iter().filter(|mark| mark.binds() || mark.blocks());
        let asked: String = asked.map(|it| format!("- {}\n", it.to_string().replace('\n', "\n  "))).collect();
        if asked.is_empty() {
            return Err(conflict("There is nothing to revise from; make a mark first"));
        }
        let task = format!(
            "## The marks\nRevise the page so that it meets the person's marks, and leave the rest as it is. What \
             follows → is their answer to a question. A question with none is theirs to decide, and not yours.\n\n\
             {asked}\n## The page (version {from})\n{}",
            marks::fenced(&page)
        );
        Ok(Self { id, dir: subject.repo, task })
    }

    pub(crate) async fn carry_out(
        self,
        server: &Server,
        options: RunOptions,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let reply = match server.shelf.is_loose() {
            true => self.ask_loosely(server, options, observer).await?,
            false => {
                let prompt = format!("{RULES}\n\n## The plan\n{}\n\n{}", self.plan(server).await?, self.task);
                let subject = format!("example-{}", short_id(&self.id));
                ask(server, &self.dir, &subject, &prompt, options, observer).await?
            }
        };
        let (note, page) = split(&reply).ok_or_else(|| {
            let message =
                format!("The reply had no whole HTML page in it: {:?}", text::headline(&reply, 200));
            Error::refused(message, "Try again, or with another --model")
        })?;
        let version = ExampleVersion { note, author: Author::Agent, ..ExampleVersion::default() };
        server.shelf.publish(&self.id, format!("{page}\n"), version).await
    }

    async fn plan(&self, server: &Server) -> Result<String, Error> {
        let planner = Planner::open(server.line.clone(), &self.dir, Author::Agent).await?;
        let items = match planner.find(&self.id).await? {
            Found::Draft(draft) => planner.assess(&draft).await?.items,
            Found::Item(item) => {
                item.with_parts(&planner.tree_of(&item).await?).into_iter().cloned().collect()
            }
        };
        let mut plan = render::document(&items);
        plan.truncate(plan.floor_char_boundary(MAX_PLAN_BYTES));
        Ok(plan)
    }

    /// Leaves no log unless it fails. An agent sits in a checkout, so outside a repository it gets an empty one.
    async fn ask_loosely(
        &self,
        server: &Server,
        options: RunOptions,
        observer: Observer<'_>,
    ) -> Result<String, Error> {
        let spare = tempfile::tempdir()?;
        let repo = match ptln_git::Repo::discover(Launcher::direct(), &self.dir).await {
            Err(ptln_git::Error::NotARepository { .. }) => empty_repository(spare.path()).await?,
            found => found?,
        };
        let (subject, prompt) = (format!("file-{}", std::process::id()), format!("{RULES}\n\n{}", self.task));
        let reply = ask(server, repo.checkout(), &subject, &prompt, options, observer).await?;
        server.line.forget_consultations(repo.identity(), &subject).map(|()| reply)
    }
}

async fn ask(
    server: &Server,
    dir: &Path,
    subject: &str,
    prompt: &str,
    options: RunOptions,
    observer: Observer<'_>,
) -> Result<String, Error> {
    let mut consultant = server.line.consultant(dir, subject, options, observer).await?;
    Ok(consultant.ask(Consultation { prompt, sequel: None }, observer).await?.text)
}

async fn empty_repository(dir: &Path) -> Result<ptln_git::Repo, Error> {
    let identity = ["-c", "user.name=ptln", "-c", "user.email=ptln@localhost"];
    for args in [&["init", "-b", "main"][..], &["commit", "--allow-empty", "-m", "Nothing"]] {
        let git = Launcher::direct().command("git").env("GIT_CONFIG_GLOBAL", "/dev/null").args(identity);
        let output = git.args(args).dir(dir).output(Duration::from_secs(60)).await?;
        if output.code != 0 {
            return Err(Error::refused(output.stderr, "Run this inside a git repository"));
        }
    }
    Ok(ptln_git::Repo::discover(Launcher::direct(), dir).await?)
}

/// What a reply says before its page, and the page.
fn split(reply: &str) -> Option<(String, &str)> {
    let lower = reply.to_ascii_lowercase();
    // The sentence before it may name a tag too, but seldom at the start of a line.
    let opening = |tag: &str| {
        let mut places = lower.match_indices(tag).map(|(at, _)| at);
        places.clone().find(|&at| at == 0 || lower[..at].ends_with('\n')).or(places.next())
    };
    let start = opening("<!doctype html").or_else(|| opening("<html"))?;
    // So may the page's own script, and the words after it.
    let ends: Vec<_> =
        lower[start..].match_indices("</html>").map(|(at, tag)| start + at + tag.len()).collect();
    let closes_fence = |end: &&usize| reply[**end..].trim_start().starts_with("```");
    let ends_line = |end: &&usize| reply[**end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
    let end = *ends.iter().find(closes_fence).or(ends.iter().rfind(ends_line)).or(ends.last())?;
    let said = reply[..start].lines().filter(|line| !line.trim_start().starts_with("```"));
    Some((said.collect::<Vec<_>>().join(" "), &reply[start..end]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::split;

    const PAGE: &str = "<!DOCTYPE html>\n<html><pre>```</pre></html>";

    #[test]
    fn the_page_is_taken_out_of_a_reply() {
        let check = |reply: String, note: &str| assert_eq!(split(&reply), Some((note.to_owned(), PAGE)));
        check(PAGE.to_owned(), "");
        check(format!("Done.\r\n```html\r\n{PAGE}\r\n```\r\nAnything else?"), "Done.");
        check(format!("I kept <!doctype html> and <html>.\n{PAGE}"), "I kept <!doctype html> and <html>.");
        check(format!("```html\n{PAGE}\n```\nIt ends with </html>"), "");
        check(format!("{PAGE}\nI kept `</html>` last."), "");
        check(format!("Here: {PAGE}"), "Here: ");
    }

    #[test]
    fn half_a_page_is_not_a_page() {
        for reply in ["", "I cannot.", "<!doctype html><html><p>cut", "</html>\n<html>", "<p>end</p></html>"]
        {
            assert_eq!(split(reply), None, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_words_may_surround_the_page(before in "[^<]{0,40}", after in "[^<]{0,40}") {
            let reply = format!("{before}\n{PAGE}{after}");
            prop_assert_eq!(split(&reply).map(|(_, page)| page), Some(PAGE));
        }
    }
}
