use futures_util::future::join_all;
use ptln_config::Settings;
use ptln_engines::{HEADLESS, Installed, Problem};
use ptln_process::Launcher;
use ptln_vocabulary::Engine;
use serde_json::json;

use crate::context::Context;
use crate::error::CommandResult;
use crate::exit::Exit;
use crate::flags;
use crate::ui::{BOLD, DIM, PLAIN, paint};

/// List the engines installed here, and the models that each can run
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this engine
    #[arg(value_parser = flags::engine(), ignore_case = true)]
    engine: Option<Engine>,
}

struct Listing {
    engine: Engine,
    installed: bool,
    version: Option<String>,
    models: Result<Vec<String>, Problem>,
}

pub(super) async fn run(cx: &Context, args: Args) -> CommandResult {
    let settings = cx.home()?.settings().load()?;
    let engines = args.engine.map_or(HEADLESS.to_vec(), |engine| vec![engine]);
    let listings = join_all(engines.into_iter().map(|engine| list(engine, &settings))).await;
    let json = |it: &Listing| {
        let (models, problem) = (it.models.as_deref().unwrap_or_default(), it.models.as_ref().err());
        json!({
            "engine": it.engine,
            "installed": it.installed,
            "version": it.version,
            "models": models,
            "problem": problem.map(|problem| &problem.message),
        })
    };
    cx.ui.report(|| listings.iter().map(json).collect(), || listings.iter().map(render).collect());
    Ok(Exit::Done)
}

async fn list(engine: Engine, settings: &Settings) -> Listing {
    let installed = match Installed::find(engine, &settings.engine(engine)) {
        Ok(installed) => installed,
        Err(problem) => return Listing { engine, installed: false, version: None, models: Err(problem) },
    };
    let launcher = Launcher::direct();
    let (version, models) = tokio::join!(installed.version(&launcher), installed.models(&launcher));
    Listing { engine, installed: true, version: version.ok(), models }
}

fn render(listing: &Listing) -> String {
    let title = format!("{} {}", listing.engine, listing.version.as_deref().unwrap_or_default());
    let body: String = match &listing.models {
        Ok(models) => models.iter().map(|model| paint(PLAIN, format!("  {model}\n"))).collect(),
        Err(problem) => paint(DIM, format!("  {problem}\n  {}\n", problem.fix)),
    };
    format!("{}\n{body}", paint(BOLD, title.trim_end()))
}
