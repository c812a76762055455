//! prime-agent, which takes no turns. What is here comes from documentation, not from running it.

pub(crate) mod interactive;
pub(crate) mod sessions;
