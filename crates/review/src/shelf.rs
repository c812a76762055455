//! Where a server's examples are kept: in the hub, or for a loose page in memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ptln_hub::{
    DraftFilter, GetExample, GetExamplePage, Hub, ItemFilter, ListDrafts, ListExamples, ListItems,
    MarkExample, PublishExample, Subject,
};
use ptln_line::Error;
use ptln_vocabulary::{Author, Example, ExampleVersion, Markup, text};

use crate::Scope;

const LOOSE_ID: &str = "file";

pub(crate) struct Shelf {
    hub: Hub,
    only: Option<String>,
    loose: Option<Mutex<Loose>>,
}

struct Loose {
    subject: Subject,
    example: Example,
    pages: Vec<String>,
}

impl Shelf {
    pub(crate) fn new(hub: Hub, scope: Scope) -> Result<Self, Error> {
        let (only, loose) = match scope {
            Scope::All => (None, None),
            Scope::One(id) => (Some(id), None),
            Scope::Loose { name, page, dir } => {
                let mut example = Example { id: LOOSE_ID.to_owned(), ..Example::default() };
                let version = ExampleVersion { author: Author::Person, ..ExampleVersion::default() };
                example.publish(&page, version).map_err(conflict)?;
                let subject = Subject { title: name, repo: dir, promoted: false };
                (Some(LOOSE_ID.to_owned()), Some(Mutex::new(Loose { subject, example, pages: vec![page] })))
            }
        };
        Ok(Self { hub, only, loose })
    }

    /// The id of the one example that it has, unless it has them all.
    pub(crate) fn only(&self) -> Option<&str> {
        self.only.as_deref()
    }

    pub(crate) fn is_loose(&self) -> bool {
        self.loose.is_some()
    }

    pub(crate) async fn list(&self) -> Result<Vec<(Subject, Example)>, Error> {
        let ids = match &self.only {
            Some(id) => vec![id.clone()],
            None => self.hub.call(ListExamples { ids: None }).await?.into_iter().map(|it| it.id).collect(),
        };
        let mut all = Vec::new();
        for id in ids {
            match self.get(&id).await {
                Err(Error::Hub(ptln_hub::Error::NoSuchItem(_))) => {}
                found => all.push(found?),
            }
        }
        Ok(all)
    }

    /// The one id that starts with `prefix`, or else `prefix` itself.
    pub(crate) async fn whole_id(&self, prefix: String) -> Result<String, Error> {
        let mut ids: Vec<_> = self.only.iter().filter(|id| id.starts_with(&prefix)).cloned().collect();
        if self.only.is_none() {
            let (id_prefix, limit) = (Some(prefix.clone()), Some(2));
            let filter = DraftFilter { id_prefix: id_prefix.clone(), limit, ..DraftFilter::default() };
            ids.extend(self.hub.call(ListDrafts { filter }).await?.into_iter().map(|it| it.id));
            let filter = ItemFilter { id_prefix, limit, ..ItemFilter::default() };
            ids.extend(self.hub.call(ListItems { filter }).await?.into_iter().map(|it| it.id));
        }
        Ok(<[_; 1]>::try_from(ids).map_or(prefix, |[id]| id))
    }

    pub(crate) async fn get(&self, id: &str) -> Result<(Subject, Example), Error> {
        if let Some(loose) = self.open(id)? {
            return Ok((loose.subject.clone(), loose.example.clone()));
        }
        Ok(self.hub.call(GetExample { id: id.to_owned() }).await?)
    }

    pub(crate) async fn page(&self, id: &str, version: u32) -> Result<String, Error> {
        if let Some(loose) = self.open(id)? {
            loose.example.version(version).map_err(conflict)?;
            return Ok(loose.pages[version as usize - 1].clone());
        }
        Ok(self.hub.call(GetExamplePage { id: id.to_owned(), version }).await?)
    }

    pub(crate) async fn publish(&self, id: &str, page: String, version: ExampleVersion) -> Result<(), Error> {
        if let Some(mut loose) = self.open(id)? {
            loose.example.publish(&page, version).map_err(conflict)?;
            loose.pages.push(page);
            return Ok(());
        }
        Ok(self.hub.call(PublishExample { id: id.to_owned(), page, version }).await.map(drop)?)
    }

    pub(crate) async fn mark_up(&self, id: &str, markup: Markup) -> Result<(), Error> {
        if let Some(mut loose) = self.open(id)? {
            return loose.example.apply(markup).map_err(conflict);
        }
        Ok(self.hub.call(MarkExample { id: id.to_owned(), markup }).await?)
    }

    /// Refuses an id that is out of scope, and gives the loose example if that is what it names.
    fn open(&self, id: &str) -> Result<Option<MutexGuard<'_, Loose>>, Error> {
        if self.only().is_some_and(|only| only != id) {
            return Err(ptln_hub::Error::NoSuchItem(text::headline(id, 40)).into());
        }
        Ok(self.loose.as_ref().map(|loose| loose.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

pub(crate) fn conflict(message: impl Into<String>) -> Error {
    ptln_hub::Error::Conflict(message.into()).into()
}
