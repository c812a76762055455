//! Lists, searches and accounts for the sessions of every engine.
//!
//! Every answer starts from a fresh look at the sizes and times of the engines' files. The caches only save
//! reading what has not changed, so an answer is the same with none. What the user marks is kept apart.

mod cache;
mod catalog;
mod copies;
mod deleted;
mod error;
mod index;
mod indexer;
mod marks;
mod nesting;
mod project;
mod records;
mod search;
mod select;
mod session;
mod spending;
mod summaries;
mod words;

pub use catalog::{Catalog, Filter, Listing};
pub use error::Error;
pub use indexer::Indexed;
pub use marks::Mark;
pub use nesting::nested;
pub use project::project_of;
pub use ptln_engines::Problem;
pub use ptln_engines::sessions::{Entry, Origin, Role, Root};
pub use search::Hit;
pub use session::Session;
pub use spending::Spending;
