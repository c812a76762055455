mod board;
mod cg_mcp;
mod crank;
mod demo;
mod doctor;
mod handoff;
mod host;
mod keepgoing;
mod land;
mod launch;
mod llms;
mod log;
mod memory;
mod models;
mod new;
mod plan;
mod project;
mod report;
mod review;
mod runs;
mod scribe;
mod settings;
mod state;
mod thread;
mod tmux;
mod version;
mod welcome;
mod why;
mod work;
mod wt;

use crate::context::Context;
use crate::error::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Llms(llms::Args),
    New(new::Args),
    Tmux(tmux::Args),
    Handoff(handoff::Args),
    Keepgoing(keepgoing::Args),
    /// Print who is working and who needs you, as one line of JSON for a status bar
    State,
    #[command(visible_aliases = ["shape", "describe"])]
    Plan(plan::Args),
    Board(board::Args),
    Review(review::Args),
    Work(work::Args),
    Crank(crank::Args),
    Land(land::Args),
    Runs(runs::Args),
    Report(report::Args),
    Why(why::Args),
    Log(log::Args),
    Wt(wt::Args),
    Memory(memory::Args),
    Thread(thread::Args),
    Project(project::Args),
    Scribe(scribe::Args),
    CgMcp(cg_mcp::Args),
    Doctor(doctor::Args),
    Models(models::Args),
    Settings(settings::Args),
    Demo(demo::Args),
    /// Show what is on this machine, and what to try first
    Welcome,
    #[command(hide = true)]
    Host(host::Args),
    /// Print the version
    Version,
}

impl Command {
    pub(crate) async fn run(self, cx: &Context) -> CommandResult {
        match self {
            Self::Llms(args) => llms::run(cx, args).await,
            Self::New(args) => new::run(cx, args).await,
            Self::Tmux(args) => tmux::run(cx, args).await,
            Self::Handoff(args) => handoff::run(cx, args).await,
            Self::Keepgoing(args) => keepgoing::run(cx, args).await,
            Self::State => state::run(cx).await,
            Self::Plan(args) => plan::run(cx, args).await,
            Self::Board(args) => board::run(cx, args).await,
            Self::Review(args) => review::run(cx, args).await,
            Self::Work(args) => work::run(cx, args).await,
            Self::Crank(args) => crank::run(cx, args).await,
            Self::Land(args) => land::run(cx, args).await,
            Self::Runs(args) => runs::run(cx, args).await,
            Self::Report(args) => report::run(cx, args).await,
            Self::Why(args) => why::run(cx, args).await,
            Self::Log(args) => log::run(cx, args).await,
            Self::Wt(args) => wt::run(cx, args).await,
            Self::Memory(args) => memory::run(cx, args).await,
            Self::Thread(args) => thread::run(cx, args).await,
            Self::Project(args) => project::run(cx, args).await,
            Self::Scribe(args) => scribe::run(cx, args).await,
            Self::CgMcp(args) => cg_mcp::run(cx, args).await,
            Self::Doctor(args) => doctor::run(cx, args).await,
            Self::Models(args) => models::run(cx, args).await,
            Self::Settings(args) => settings::run(cx, args).await,
            Self::Demo(args) => demo::run(cx, args).await,
            Self::Welcome => welcome::run(cx).await,
            Self::Host(args) => host::run(cx, args).await,
            Self::Version => version::run(cx),
        }
    }
}
