//! The prompt with which a person has their own agent hold the planning interview.

use rmcp::model::{GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role};

const NAMES: [&str; 2] = ["planning_agent", "describe"];

pub(crate) fn all() -> Vec<Prompt> {
    let about = Some("Interview me about an idea, and file it as work items");
    NAMES.map(|name| Prompt::new(name, about, Some(vec![PromptArgument::new("idea")]))).into()
}

/// None if there is no such prompt.
pub(crate) fn get(request: &GetPromptRequestParams) -> Option<GetPromptResult> {
    let idea = request.arguments.as_ref().and_then(|all| all.get("idea")?.as_str());
    let idea = idea.map_or("Ask me for the idea first.".to_owned(), |idea| format!("The idea: {idea}"));
    let text = format!("{}\n\n{idea}", ptln_plan::interview::instructions());
    NAMES
        .contains(&&*request.name)
        .then(|| GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}
