//! What is said and done in a conversation.

use serde_json::Value;

use crate::json::Lenient;

/// The arguments that say most about a call, under the names that the engines' tools give them.
const MAIN_ARGUMENTS: [&str; 7] = ["command", "cmd", "CommandLine", "code", "pattern", "query", "url"];
const FILE_ARGUMENTS: [&str; 7] =
    ["file_path", "filePath", "notebook_path", "absolute_path", "path", "TargetFile", "AbsolutePath"];
/// Tools that write their file have one of these in their name.
const WRITING: [&str; 4] = ["write", "edit", "replace", "patch"];
const PATCH_HEADINGS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    ToolCall,
    ToolOutput,
}

/// The text is as the engine saved it, so make it printable before it reaches a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub role: Role,
    /// For a call, `Name: main argument`.
    pub text: String,
    pub tool: Option<String>,
    /// A file that the call wrote.
    pub file: Option<String>,
    /// The values of a call's other arguments.
    pub detail: String,
}

impl Entry {
    pub fn new(role: Role, text: &str) -> Self {
        Self { role, text: text.trim().to_owned(), tool: None, file: None, detail: String::new() }
    }

    pub(crate) fn call(tool: &str, arguments: &Value) -> Self {
        let named = |names: &[&str]| names.iter().find_map(|name| arguments.get(name));
        let all = strings(arguments);
        let writes = WRITING.iter().any(|verb| tool.to_lowercase().contains(verb));
        let patched = all
            .iter()
            .filter(|_| writes)
            .flat_map(|text| text.lines().take(3))
            .find_map(|line| PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)));
        let file = named(&FILE_ARGUMENTS).and_then(Value::as_str).or(patched);
        let main = match named(&MAIN_ARGUMENTS).map(strings).as_deref() {
            Some([_shell, "-c" | "-lc", script]) => (*script).to_owned(),
            Some(words) => words.join(" "),
            None => file.or(all.first().copied()).unwrap_or_default().to_owned(),
        };
        let numbers = numbers(arguments);
        let detail: Vec<_> =
            all.into_iter().filter(|text| *text != main).chain(numbers.iter().map(String::as_str)).collect();
        Self {
            role: Role::ToolCall,
            text: if main.is_empty() { tool.to_owned() } else { format!("{tool}: {}", main.trim()) },
            tool: Some(tool.to_owned()),
            file: file.filter(|_| writes).map(str::to_owned),
            detail: detail.join("\n"),
        }
    }

    /// Keeps about the first `max_bytes` of the text, and none of the detail.
    pub(super) fn capped(mut self, max_bytes: usize) -> Self {
        if self.text.len() > max_bytes {
            self.text = format!("{}…", &self.text[..self.text.floor_char_boundary(max_bytes)]);
        }
        Self { detail: String::new(), ..self }
    }
}

/// The pieces of text in `content`, which is a string or a list of parts.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = content.items().iter().filter(|part| part["thought"] != true);
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str()))
}

/// The `texts` that begin with none of `marks`, by which an engine sets its own words apart.
pub(crate) fn join_unmarked<'a>(texts: impl Iterator<Item = &'a str>, marks: &[&str]) -> String {
    let unmarked = texts.filter(|text| !marks.iter().any(|mark| text.trim_start().starts_with(mark)));
    unmarked.collect::<Vec<_>>().join("\n")
}

fn numbers(value: &Value) -> Vec<String> {
    match value {
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values().flat_map(numbers).collect(),
        _ => Vec::new(),
    }
}

/// Every string within `value`, without the keys.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
