//! The catalogue over transcripts in a temporary home.

#![allow(clippy::unwrap_used)]

mod databases;
mod formats;
mod listing;
mod searching;
mod spending;

use std::path::{Path, PathBuf};

use ptln_config::Home;
use ptln_process::Launcher;
use ptln_sessions::{Catalog, Filter, Session};
use serde_json::Value;

const ALL: Filter = Filter { all: true, limit: None, engine: None, project: None, since: None };

struct Machine(tempfile::TempDir);

impl AsRef<Path> for Machine {
    fn as_ref(&self) -> &Path {
        self.0.path()
    }
}

impl Machine {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a home #?%").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cache(&self) -> PathBuf {
        self.path(".partyline/cache/sessions")
    }

    /// Each is as a new process would have it.
    fn catalog(&self) -> Catalog {
        self.catalog_in(".partyline")
    }

    fn catalog_in(&self, own: &str) -> Catalog {
        self.catalog_with(own, &[])
    }

    fn catalog_with(&self, own: &str, look_in: &[PathBuf]) -> Catalog {
        let launcher = Launcher::direct().with_environment([("HOME".into(), self.0.path().into())]);
        Catalog::open(&Home::at(&self.path(own)).unwrap(), &launcher, look_in).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    fn write_lines(&self, name: &str, records: &[Value]) -> PathBuf {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>())
    }

    #[track_caller]
    fn ids(&self, filter: &Filter) -> Vec<String> {
        let listing = self.catalog().list(filter).unwrap();
        assert!(listing.problems.is_empty(), "{:?}", listing.problems);
        listing.items.into_iter().map(|session| session.id).collect()
    }

    #[track_caller]
    fn find(&self, id: &str) -> Session {
        self.catalog().find(id).unwrap()
    }

    #[track_caller]
    fn found(&self, words: &str) -> Vec<String> {
        let hits = self.catalog().search(words, &ALL).unwrap();
        assert!(hits.problems.is_empty(), "{:?}", hits.problems);
        hits.items.into_iter().map(|hit| hit.session.id).collect()
    }

    /// The conversation, which must read the same from its end.
    #[track_caller]
    fn said(&self, id: &str) -> Vec<String> {
        let (session, mut said) = (self.find(id), Vec::new());
        session.each_entry(|entry| said.push(format!("{:?} {}", entry.role, entry.text))).unwrap();
        let tail = session
            .tail(1 << 20)
            .unwrap()
            .into_iter()
            .map(|entry| format!("{:?} {}", entry.role, entry.text));
        assert_eq!(tail.collect::<Vec<_>>(), said);
        said
    }

    #[track_caller]
    fn tokens(&self, id: &str) -> u64 {
        self.catalog().totals(&self.find(id)).unwrap().tokens()
    }
}
