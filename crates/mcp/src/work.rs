//! Calling the tools that are about work items. A run's builder is offered none of them.

use std::sync::{Arc, Mutex};

use ptln_config::Home;
use ptln_line::{Error, Line, Observer};
use ptln_plan::Planner;
use ptln_process::CancellationToken;
use ptln_vocabulary::Author;
use rmcp::model::{JsonObject, Tool};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::{board, examples, planning};

pub(crate) fn tools() -> impl Iterator<Item = &'static Tool> {
    planning::TOOLS.iter().chain(&*board::TOOLS).chain(&*examples::TOOLS)
}

pub(crate) fn has(tool: &str) -> bool {
    tools().any(|it| it.name == tool) || planning::OTHER_NAMES.contains(&tool)
}

/// What lasts from one call to the next.
pub(crate) struct Work {
    home: Home,
    pub(crate) thread: Option<String>,
    /// Opened by the first call, since most sessions never plan.
    planner: OnceCell<Planner>,
    /// The id of the draft that was last opened or noted.
    pub(crate) draft: Mutex<Option<String>>,
}

/// One call of a tool.
pub(crate) struct Call<'a> {
    pub(crate) work: &'a Work,
    pub(crate) planner: &'a Planner,
    pub(crate) observer: Observer<'a>,
    pub(crate) arguments: JsonObject,
}

impl Call<'_> {
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // Models give an empty id for one that they mean to leave out.
        let given = self.arguments.clone().into_iter().filter(|(_, value)| value != "").collect();
        crate::arguments::parse(given).map_err(|reason| Error::refused(reason, "Nothing was done"))
    }
}

impl Work {
    pub(crate) fn new(home: Home, thread: Option<String>) -> Self {
        Self { home, thread, planner: OnceCell::new(), draft: Mutex::default() }
    }

    /// On a thread of its own, because the line's futures cannot move between threads as the server's must.
    pub(crate) async fn call(
        self: Arc<Self>,
        tool: &str,
        arguments: JsonObject,
        stop: CancellationToken,
    ) -> Result<String, String> {
        let (runtime, tool) = (tokio::runtime::Handle::current(), tool.to_owned());
        let answer = move || {
            let answering = self.answer(&tool, arguments, Observer { watcher: &(), stop: &stop });
            runtime.block_on(Box::pin(answering)).map_err(|error| error.with_hint())
        };
        tokio::task::spawn_blocking(answer).await.map_err(|error| error.to_string())?
    }

    async fn answer(
        &self,
        tool: &str,
        arguments: JsonObject,
        observer: Observer<'_>,
    ) -> Result<String, Error> {
        let open = async || {
            Planner::open(Line::open(self.home.clone()).await?, &std::env::current_dir()?, Author::Agent)
                .await
        };
        let call =
            Call { work: self, planner: self.planner.get_or_try_init(open).await?, observer, arguments };
        match tool {
            _ if board::TOOLS.iter().any(|it| it.name == tool) => board::call(tool, call).await,
            _ if examples::TOOLS.iter().any(|it| it.name == tool) => examples::call(tool, call).await,
            _ => planning::call(tool, call).await,
        }
    }
}
