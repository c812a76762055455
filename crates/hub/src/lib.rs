//! The operations on shared state, and who may call them.
//!
//! Each operation is a serde type and one transaction, and every change appends an event in that
//! transaction. The hub knows neither git nor processes: features hand it their evidence.

mod board;
mod context;
mod drafts;
mod examples;
mod items;
mod landings;
mod queries;
mod rooms;
mod runs;
mod tasks;
mod watch;

use std::path::Path;
use std::sync::Arc;

pub use board::{BoardRecords, ListOwnedRuns, ReadBoard, ReadCard, Related};
pub use context::Context;
pub use drafts::{ListDrafts, RemoveDraft, SaveDraft};
pub use examples::{GetExample, GetExamplePage, ListExamples, MarkExample, PublishExample, Subject};
pub use items::{
    FileItems, FindDependent, GetItem, ListGists, ListItems, RemoveItem, ReorderItems, ReviseItems,
};
pub use landings::{LandingStep, RecordLandings};
use ptln_receipts::MachineKey;
use ptln_store::Store;
pub use ptln_store::{DraftFilter, ItemFilter, RunFilter, TaskFilter, TaskRow};
pub use queries::{
    ExportReceipts, GetRun, GetTask, LastCursor, ListEvents, ListRuns, ListTasks, SearchReceipts,
};
pub use rooms::{DiscussDraft, Page, Post, ReadRoom};
pub use runs::{
    BeginRun, CreateRun, EndRun, ExtendRun, Halt, NoteRun, RequestRun, ResumeRun, ReviseWorklist,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use tasks::{AcceptTask, CommentOnTask, LandTask, RecordTask, RequestTask};
use watch::Bell;
pub use watch::Watch;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Only a person may do that, and this was started by an agent, a check or a script of a run")]
    PeopleOnly,
    #[error("Only the run's owner process may do that")]
    OwnerOnly,
    #[error("There is no run `{0}`")]
    NoSuchRun(String),
    #[error("The run has no task {0}")]
    NoSuchTask(u32),
    #[error("There is no work item or draft `{0}`")]
    NoSuchItem(String),
    /// The operation does not fit the state that it found.
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Store(#[from] ptln_store::Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Person(String),
    /// The process that holds a run's lock.
    Owner,
    /// Anything that a run started.
    Agent,
}

impl Actor {
    pub fn require_person(&self) -> Result<(), Error> {
        if matches!(self, Self::Person(_)) { Ok(()) } else { Err(Error::PeopleOnly) }
    }

    fn name(&self) -> &str {
        match self {
            Self::Person(name) => name,
            Self::Owner => "ptln",
            Self::Agent => "agent",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It changes nothing.
    Anyone,
    Person,
    Owner,
}

pub trait Operation: Serialize + DeserializeOwned {
    const NAME: &str;
    const RULE: Rule;
    type Reply: Serialize + DeserializeOwned;

    fn apply(self, cx: &Context) -> impl Future<Output = Result<Self::Reply, Error>>;
}

/// The hub over a local database, as one actor.
#[derive(Clone, Debug)]
pub struct Hub {
    store: Store,
    actor: Actor,
    key: Arc<MachineKey>,
    bell: Arc<Bell>,
}

impl Hub {
    pub async fn open(database: &Path, actor: Actor, key: MachineKey) -> Result<Self, Error> {
        let (key, bell) = (Arc::new(key), Arc::new(Bell::beside(database)));
        Ok(Self { store: Store::open(database).await?, actor, key, bell })
    }

    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// The same hub for a run's owner, which only a person can start.
    pub fn as_owner(&self) -> Result<Self, Error> {
        self.actor.require_person()?;
        Ok(Self { actor: Actor::Owner, ..self.clone() })
    }

    pub async fn call<O: Operation>(&self, operation: O) -> Result<O::Reply, Error> {
        self.apply(None, operation).await
    }

    /// Applies `operation` unless one with this `id` has been, in which case it repeats that reply.
    pub async fn call_once<O: Operation>(&self, id: &str, operation: O) -> Result<O::Reply, Error> {
        self.apply(Some(id), operation).await
    }

    async fn apply<O: Operation>(&self, id: Option<&str>, operation: O) -> Result<O::Reply, Error> {
        let transaction = match O::RULE {
            Rule::Anyone => self.store.read().await?,
            Rule::Owner if self.actor != Actor::Owner => return Err(Error::OwnerOnly),
            Rule::Person if self.actor.require_person().is_err() => return Err(Error::PeopleOnly),
            Rule::Owner | Rule::Person => self.store.write().await?,
        };
        let cx = Context {
            transaction,
            actor: self.actor.name().to_owned(),
            operation: O::NAME,
            key: self.key.clone(),
        };
        if O::RULE == Rule::Anyone {
            return operation.apply(&cx).await;
        }
        if let Some(id) = id
            && let Some(reply) = cx.transaction.reply(id).await?
        {
            return Ok(reply);
        }
        let reply = operation.apply(&cx).await?;
        if let Some(id) = id {
            cx.transaction.put_reply(id, &reply).await?;
        }
        cx.transaction.commit().await?;
        self.bell.ring();
        Ok(reply)
    }

    pub async fn checkpoint(&self) -> Result<(), Error> {
        Ok(self.store.checkpoint().await?)
    }

    /// Starts watching for what other processes commit.
    pub async fn watch(&self) -> Result<Watch, Error> {
        Watch::start(self.store.clone(), self.bell.clone()).await
    }
}
