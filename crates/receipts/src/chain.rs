use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Fact, MachineKey, PublicKey, digest};

pub(crate) const VERSION: u32 = 1;
pub(crate) const SEAL: &str = "seal";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub seq: u64,
    pub prev_hash: String,
    /// Kept as text, because the hash is of its spelling.
    pub at: String,
    pub run: String,
    pub task: Option<u32>,
    pub actor: String,
    pub kind: String,
    pub payload: Value,
    pub hash: String,
}

impl Entry {
    /// `None` for a kind that a later version wrote, which still verifies.
    pub fn fact(&self) -> Option<Fact> {
        serde_json::from_value(serde_json::json!({"kind": self.kind, "payload": self.payload})).ok()
    }

    pub(crate) fn true_hash(&self) -> String {
        digest(canonical(self, "hash"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    pub kind: String,
    pub version: u32,
    pub run: String,
    pub entries: u64,
    pub hash: String,
    pub key: PublicKey,
    pub signature: String,
}

impl Seal {
    pub(crate) fn is_signed(&self) -> bool {
        self.key.has_signed(&self.message(), &self.signature)
    }

    /// The prefix keeps a seal from passing for anything else that the key may sign.
    fn message(&self) -> String {
        format!("ptln receipts\n{}", canonical(self, "signature"))
    }
}

/// Compact JSON with sorted keys, without the field that is derived from it.
fn canonical(record: &impl Serialize, without: &str) -> String {
    let mut value = serde_json::to_value(record).expect("records have only text for keys");
    value.as_object_mut().map(|fields| fields.shift_remove(without));
    value.sort_all_objects();
    value.to_string()
}

/// Adds to one run's log.
pub struct Writer<'a> {
    key: &'a MachineKey,
    run: &'a str,
    entries: u64,
    hash: String,
}

impl<'a> Writer<'a> {
    pub fn start(key: &'a MachineKey, run: &'a str) -> Self {
        Self { key, run, entries: 0, hash: String::new() }
    }

    /// Continues a log that has `entries` entries and this `seal`.
    ///
    /// Without a seal that we trust, the chain is left broken, so that we never sign for a forged or wiped past.
    pub fn resume(key: &'a MachineKey, run: &'a str, entries: u64, seal: Option<Seal>) -> Self {
        let sound = |seal: &Seal| {
            seal.run == run && seal.entries == entries && key.trusts(&seal.key) && seal.is_signed()
        };
        Self {
            key,
            run,
            entries,
            hash: seal.filter(sound).map_or_else(|| "broken".to_owned(), |seal| seal.hash),
        }
    }

    pub fn append(&mut self, at: DateTime<Utc>, task: Option<u32>, actor: &str, fact: &Fact) -> Entry {
        let mut fact = serde_json::to_value(fact).expect("facts have only text for keys");
        let mut entry = Entry {
            seq: self.entries,
            prev_hash: std::mem::take(&mut self.hash),
            at: at.to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            run: self.run.to_owned(),
            task,
            actor: actor.to_owned(),
            kind: fact["kind"].as_str().unwrap_or_default().to_owned(),
            payload: fact["payload"].take(),
            hash: String::new(),
        };
        entry.hash = entry.true_hash();
        (self.entries, self.hash) = (self.entries + 1, entry.hash.clone());
        entry
    }

    pub fn seal(self) -> Seal {
        let Self { key, run, entries, hash } = self;
        let (kind, run, signature) = (SEAL.to_owned(), run.to_owned(), String::new());
        let unsigned = Seal { kind, version: VERSION, run, entries, hash, key: key.public(), signature };
        Seal { signature: key.sign(&unsigned.message()), ..unsigned }
    }
}
