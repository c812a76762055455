//! Reading a tool's arguments as models really give them.

use ptln_vocabulary::text;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) fn parse<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T, String> {
    // Some models give null for what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    serde_json::from_value(arguments.into())
        .map_err(|error| format!("The arguments do not fit: {}", text::headline(&error.to_string(), 200)))
}

/// Models give one item as often as a list of one.
#[derive(Default, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(crate) enum List {
    Many(Vec<String>),
    One(String),
    #[default]
    None,
}

impl List {
    pub(crate) fn items(self) -> Vec<String> {
        match self {
            Self::Many(items) => items,
            Self::One(items) => items.split(',').map(str::to_owned).collect(),
            Self::None => Vec::new(),
        }
    }
}
