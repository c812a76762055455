//! Who builds and who reviews.

use std::cell::RefCell;
use std::collections::HashMap;

use ptln_config::Settings;
use ptln_engines::{Agent, Installed};
use ptln_process::Launcher;
use ptln_vocabulary::{AgentRecord, Engine, Posture, ReviewLane, RunOptions};

use crate::Error;

type EngineAndModel = (Engine, Option<String>);

pub(crate) struct Crew {
    pub(crate) builder: Agent,
    pub(crate) posture: Posture,
    /// Empty if the user goes without review.
    pub(crate) reviewers: Vec<Agent>,
    pub(crate) fallback: Option<Agent>,
    versions: RefCell<HashMap<Engine, Option<String>>>,
    /// The reviewing model for each builder's engine and model, once it has been looked up.
    second_models: RefCell<HashMap<EngineAndModel, Option<String>>>,
}

impl Crew {
    /// Refuses options that the engines cannot honour. It starts no process.
    pub(crate) fn assemble(options: &RunOptions, settings: &Settings) -> Result<Self, Error> {
        let posture = if options.allow_bash == Some(true) { Posture::Shell } else { Posture::Edit };
        let engine = |engine, model: &Option<String>, posture| hire(engine, model, posture, settings);
        let builder = first_agent(options, posture, settings)?;
        let reviewer = match &options.review_cmd {
            _ if options.review == Some(false) => None,
            Some(command) => Some(Agent::Command(command.clone())),
            None if !options.review_lanes().is_empty()
                && options.review_engine.is_none()
                && options.review_model.is_none() =>
            {
                None
            }
            // Code goes to no vendor that the user did not choose.
            None if options.cmd.is_some() && options.review_engine.is_none() => {
                let hint = "Add --review-cmd or --review-engine, or --no-review to go without";
                return Err(Error::refused("--cmd needs a named reviewer", hint));
            }
            None => Some(engine(
                options.review_engine.unwrap_or(options.engine()),
                &options.review_model,
                Posture::ReadOnly,
            )?),
        };
        let lanes =
            options.review_lanes().iter().filter(|_| options.review != Some(false)).map(|lane| match lane {
                ReviewLane::Engine { engine: name, model } => engine(*name, model, Posture::ReadOnly),
                ReviewLane::Command(command) => Ok(Agent::Command(command.clone())),
            });
        let reviewers: Vec<_> = reviewer.map(Ok).into_iter().chain(lanes).collect::<Result<_, _>>()?;
        if reviewers.is_empty() && options.visual == Some(true) {
            return Err(Error::refused(
                "The visual lane needs a reviewer",
                "Leave out --no-review, or add --no-visual",
            ));
        }
        let fallback_posture = if options.cmd.is_some() { Posture::ReadOnly } else { posture };
        let fallback = options.fallback_engine.map(|it| engine(it, &None, fallback_posture)).transpose()?;

        Self::within_budgets(builder, posture, reviewers, fallback, options)
    }

    /// The agent that would build, by itself and able only to read.
    pub(crate) fn of_one_reader(options: &RunOptions, settings: &Settings) -> Result<Self, Error> {
        let reader = first_agent(options, Posture::ReadOnly, settings)?;
        Self::within_budgets(reader, Posture::ReadOnly, Vec::new(), None, options)
    }

    fn within_budgets(
        builder: Agent,
        posture: Posture,
        reviewers: Vec<Agent>,
        fallback: Option<Agent>,
        options: &RunOptions,
    ) -> Result<Self, Error> {
        let crew = Self {
            builder,
            posture,
            reviewers,
            fallback,
            versions: RefCell::default(),
            second_models: RefCell::default(),
        };
        crew.check_budgets(options)?;
        Ok(crew)
    }

    fn check_budgets(&self, options: &RunOptions) -> Result<(), Error> {
        // A reader has no tasks to count.
        let others = if self.posture == Posture::ReadOnly { "--timeout" } else { "--max or --timeout" };
        let silent =
            self.members().map(engine_of).find(|engine| !engine.is_some_and(ptln_engines::reports_cost));
        if let Some(engine) = silent.filter(|_| options.max_cost().is_some()) {
            let name = engine.map_or("your own command".to_owned(), |engine| engine.to_string());
            let message = format!("--max-cost cannot be kept, because {name} reports no cost");
            return Err(Error::refused(
                message,
                format!(
                    "Bound it with --max-tokens, or with {others}; `--max-cost none` overrides a setting"
                ),
            ));
        }
        if options.max_tokens().is_some() && self.engines().is_empty() {
            let message = "--max-tokens cannot be kept, because your own commands report no tokens";
            return Err(Error::refused(
                message,
                format!("Bound it with {others} instead; `--max-tokens none` overrides a setting"),
            ));
        }
        Ok(())
    }

    fn members(&self) -> impl Iterator<Item = &Agent> {
        [&self.builder].into_iter().chain(&self.reviewers).chain(&self.fallback)
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &str> {
        self.members().filter_map(|agent| {
            if let Agent::Command(command) = agent { Some(command.as_str()) } else { None }
        })
    }

    /// Each engine that the crew uses, once.
    pub(crate) fn engines(&self) -> Vec<&Installed> {
        let mut engines: Vec<&Installed> = Vec::new();
        for agent in self.members() {
            if let Agent::Engine { installed, .. } = agent
                && engines.iter().all(|seen| seen.engine != installed.engine)
            {
                engines.push(installed);
            }
        }
        engines
    }

    pub(crate) async fn record(&self, agent: &Agent, launcher: &Launcher) -> AgentRecord {
        let Agent::Engine { installed, model } = agent else { return AgentRecord::default() };
        let known = self.versions.borrow().get(&installed.engine).cloned();
        let version = match known {
            Some(version) => version,
            None => installed.version(launcher).await.ok(),
        };
        self.versions.borrow_mut().insert(installed.engine, version.clone());
        AgentRecord { engine: Some(installed.engine), version, model: model.clone() }
    }

    /// Another model for `reviewer`, if the user named none and it is the engine that built.
    pub(crate) async fn second_model(
        &self,
        reviewer: &Agent,
        builder: &AgentRecord,
        launcher: &Launcher,
    ) -> Option<String> {
        let Agent::Engine { installed, model: None } = reviewer else { return None };
        let key = (builder.engine.filter(|&engine| engine == installed.engine)?, builder.model.clone());
        if let Some(known) = self.second_models.borrow().get(&key) {
            return known.clone();
        }
        let model = installed.second_model(launcher, builder.model.as_deref()).await;
        self.second_models.borrow_mut().entry(key).or_insert(model).clone()
    }

    /// Stops offering a second model that the account turned out not to have.
    pub(crate) fn forget_second_model(&self, refused: &str) {
        for model in self.second_models.borrow_mut().values_mut() {
            model.take_if(|model| model == refused);
        }
    }

    /// `reviewer` with `second` as its model, or else the one that the user chose for that engine.
    pub(crate) fn reviewing_with(&self, reviewer: &Agent, second: Option<String>) -> Agent {
        let mut reviewer = reviewer.clone();
        if let Agent::Engine { installed, model: model @ None } = &mut reviewer {
            *model = second.or(match &self.builder {
                Agent::Engine { installed: builder, model } if builder.engine == installed.engine => {
                    model.clone()
                }
                _ => None,
            });
        }
        reviewer
    }
}

fn first_agent(options: &RunOptions, posture: Posture, settings: &Settings) -> Result<Agent, Error> {
    match &options.cmd {
        Some(command) => Ok(Agent::Command(command.clone())),
        None => hire(options.engine(), &options.model, posture, settings),
    }
}

fn hire(
    engine: Engine,
    model: &Option<String>,
    posture: Posture,
    settings: &Settings,
) -> Result<Agent, Error> {
    ptln_engines::check_posture(engine, posture)?;
    Ok(Agent::Engine { installed: Installed::find(engine, &settings.engine(engine))?, model: model.clone() })
}

pub(crate) fn engine_of(agent: &Agent) -> Option<Engine> {
    match agent {
        Agent::Engine { installed, .. } => Some(installed.engine),
        Agent::Command(_) => None,
    }
}
