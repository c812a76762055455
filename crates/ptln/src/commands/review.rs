use std::io::Read;
use std::path::{Path, PathBuf};

use ptln_review::{Review, Scope};
use ptln_vocabulary::{Engine, Example, RunOptions, short_id, text};
use serde_json::json;

use crate::context::Context;
use crate::error::{CommandError, CommandResult};
use crate::exit::Exit;
use crate::flags;

/// Mark up a worked example in the browser, and have your engine redraw it from your marks
///
/// A question that is left unanswered keeps the work from being filed or started. Every other unresolved mark becomes
/// a criterion for its reviewer.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["id", "file", "serve"]))]
pub(crate) struct Args {
    /// A draft or work item, by the start of its id
    id: Option<String>,
    /// Open this version instead of the latest
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "serve"])]
    version: Option<u32>,
    /// Mark up an HTML file. Nothing is saved and the file is not changed; the page can download each version
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Host the example of every draft and work item on this machine, with an index
    #[arg(long)]
    serve: bool,
    /// Store an HTML file as the next version of the example, and exit
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["version", "file", "serve", "engine", "model", "cmd", "timeout", "port", "no_open"])]
    publish: Option<PathBuf>,
    /// What changed in the version that is published
    #[arg(long, requires = "publish", conflicts_with_all = ["file", "serve"])]
    note: Option<String>,
    /// The engine that revises [default: the one that builds]
    #[arg(long, value_parser = flags::engine(), ignore_case = true)]
    engine: Option<Engine>,
    /// The model that revises, in the engine's own spelling
    #[arg(long)]
    model: Option<String>,
    /// Revise with your own command: run by `sh -c`, with the prompt on stdin and the page on stdout
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["engine", "model"])]
    cmd: Option<String>,
    /// The longest that one revision may take [default: 20m]
    #[arg(long, value_name = "DURATION", value_parser = flags::duration)]
    timeout: Option<std::time::Duration>,
    /// The port on 127.0.0.1 [default: a free one, or 7391 with --serve]
    #[arg(long)]
    port: Option<u16>,
    /// Print the link without opening a browser. --serve and --json imply it
    #[arg(long)]
    no_open: bool,
}

pub(crate) async fn run(cx: &Context, args: Args) -> CommandResult {
    if let (Some(id), Some(path)) = (&args.id, &args.publish) {
        return publish(cx, id, path, &args.note.unwrap_or_default()).await;
    }
    cx.require_person("mark up an example").await?;
    let scope = match (&args.id, &args.file) {
        (Some(id), _) => {
            let example = cx.planner().await?.example(id).await?;
            let known = args.version.map(|number| example.version(number)).transpose();
            known.map_err(|message| CommandError::usage(message, "Leave out --version"))?;
            Scope::One(example.id)
        }
        (_, Some(path)) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Scope::Loose { name, page: read(cx, path)?, dir: cx.dir()? }
        }
        _ => Scope::All,
    };
    let port = args.port.unwrap_or(if args.serve { ptln_review::USUAL_PORT } else { 0 });
    let Args { engine, model, cmd, timeout, .. } = args;
    let options = RunOptions { engine, model, cmd, timeout, ..RunOptions::default() };
    let review = Review::bind(cx.line().await?, scope, port, options).await?;

    let (url, live) = (review.url(args.version), cx.live()?);
    cx.ui.report(|| json!({"url": url}), || format!("{url}\n"));
    cx.ui.note("Whoever has this link can mark up and revise as you. Ctrl-C stops the server.");
    if !(args.no_open || args.serve || cx.ui.is_json())
        && let Err(error) = ptln_process::open_in_browser(&review.single_use_url(args.version)?)
    {
        cx.ui.warn(format!("{error}. Open the link yourself"));
    }
    review.run(live.observer().stop).await?;
    Ok(Exit::Done)
}

async fn publish(cx: &Context, id: &str, path: &Path, note: &str) -> CommandResult {
    let example = cx.planner().await?.publish_example(id, &read(cx, path)?, "", note).await?;
    let (version, id) = (example.latest(), short_id(&example.id));
    cx.ui.report(
        || json!({"id": example.id, "version": version}),
        || format!("Published version {version}. `ptln review {id}` opens it.\n"),
    );
    Ok(Exit::Done)
}

fn read(cx: &Context, path: &Path) -> Result<String, CommandError> {
    let refusal = |reason: &dyn std::fmt::Display| {
        let message = format!("Cannot use {}: {reason}", path.display());
        CommandError::usage(message, "Name one self-contained HTML page")
    };
    let (mut bytes, limit) = (Vec::new(), Example::MAX_PAGE_BYTES);
    let read = std::fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refusal(&error))? > limit {
        return Err(refusal(&"it is over 2 MiB"));
    }
    let page = text::decode(&bytes).map_err(|reason| refusal(&reason))?;
    if let Some(warning) = Example::warning_about(&page) {
        cx.ui.warn(warning);
    }
    Ok(page)
}
