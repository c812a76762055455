use ptln_sessions::{Catalog, Filter, Root};
use ptln_vocabulary::text;
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::ui::{self, DIM, PLAIN};

pub(super) fn run(cx: &Context, catalog: &mut Catalog) -> CommandResult {
    let listing = catalog.list(&Filter { all: true, ..Filter::default() })?;
    let count = |root: &Root| {
        listing.items.iter().filter(|it| it.engine == root.engine && it.path.starts_with(&root.path)).count()
    };
    let roots = catalog.roots();
    let json = |root: &Root| json!({"engine": root.engine, "path": root.path.to_string_lossy(), "exists": root.exists, "sessions": count(root)});
    let row = |root: &Root| {
        let (style, holds) = if root.exists {
            (PLAIN, text::count(count(root), "session"))
        } else {
            (DIM, "not there".to_owned())
        };
        vec![(style, root.engine.to_string()), (style, holds), (style, root.path.display().to_string())]
    };
    cx.ui.report(
        || roots.iter().map(json).collect(),
        || ui::table(&roots.iter().map(row).collect::<Vec<_>>()),
    );
    super::warn(cx, &listing.problems);
    Ok(Exit::Done)
}
