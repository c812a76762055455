use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use ptln_config::Home;
use ptln_engines::Problem;
use ptln_engines::sessions::{self, Root, Scan, Scope, Transcript};
use ptln_process::Launcher;
use ptln_vocabulary::Engine;

use crate::indexer::Sample;
use crate::marks::{self, Marks};
use crate::summaries::Summaries;
use crate::{Error, Mark, Session};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Also automated, sub-agent and archived sessions.
    pub all: bool,
    pub limit: Option<usize>,
    pub engine: Option<Engine>,
    /// Only the sessions of the project that this directory is in, its worktrees included.
    pub project: Option<PathBuf>,
    /// Only those in which something has happened since.
    pub since: Option<DateTime<Utc>>,
}

/// What could be read, and what could not.
#[derive(Debug)]
pub struct Listing<T> {
    pub items: Vec<T>,
    pub problems: Vec<Problem>,
}

/// The sessions of this user and of any other homes. Several processes can use one at once.
pub struct Catalog {
    pub(crate) cache_dir: PathBuf,
    marks_file: PathBuf,
    /// The user's own comes first, and has no path.
    pub(crate) homes: Vec<(Option<PathBuf>, Launcher)>,
    pub(crate) summaries: Summaries,
    /// Of the transcripts at the last look.
    pub(crate) seen: Option<Sample>,
}

/// The transcripts of each of [`Catalog::homes`].
pub(crate) struct Survey {
    pub(crate) homes: Vec<Vec<Transcript>>,
    pub(crate) problems: Vec<Problem>,
}

impl Catalog {
    /// The launcher's environment says where engines keep their files. In the homes of `look_in` they are
    /// looked for in the usual places.
    pub fn open(home: &Home, launcher: &Launcher, look_in: &[PathBuf]) -> Result<Self, Error> {
        let own = launcher.variable("HOME").and_then(|dir| Path::new(&dir).canonicalize().ok());
        let others = look_in.iter().map(|dir| marks::directory(dir)).collect::<Result<BTreeSet<_>, _>>()?;
        let others = others.into_iter().filter(|dir| Some(dir) != own.as_ref()).map(|dir| {
            let launcher = Launcher::direct().with_environment([("HOME".into(), dir.clone().into())]);
            (Some(dir), launcher)
        });
        let cache_dir = home.sessions_cache_dir();
        Ok(Self {
            summaries: Summaries::new(&cache_dir),
            cache_dir,
            marks_file: home.session_marks(),
            homes: [(None, launcher.clone())].into_iter().chain(others).collect(),
            seen: None,
        })
    }

    /// Pinned sessions first, then the newest.
    pub fn list(&mut self, filter: &Filter) -> Result<Listing<Session>, Error> {
        let survey = self.survey(filter);
        let Listing { items, problems } = self.select(&survey, filter, |_| true, |_| Ok(Some(())));
        let mut items: Vec<_> = items.into_iter().map(|(session, ())| session).collect();
        self.count_if_quick(&mut items);
        self.summaries.save_if_worthwhile();
        Ok(Listing { items, problems })
    }

    /// The one session, hidden or not, whose id is or starts with `id`. `engine:` may come in front.
    pub fn find(&mut self, id: &str) -> Result<Session, Error> {
        // Without its marks a session could be resumed in the wrong directory.
        self.marks()?;
        let named = id.trim().split_once(':').and_then(|(engine, id)| Some((engine.parse().ok()?, id)));
        let (engine, id) = named.map_or((None, id.trim()), |(engine, id)| (Some(engine), id));
        let filter = Filter { all: true, engine, ..Filter::default() };
        let survey = self.survey(&filter);
        let matching = |session: &Session| Ok((!id.is_empty() && session.id.starts_with(id)).then_some(()));
        let mut found = self.select(&survey, &filter, |transcript| transcript.may_be(id), matching);
        let unreadable = found.problems.drain(survey.problems.len()..).next();
        if found.items.is_empty() {
            found = self.select(&survey, &filter, |_| true, matching);
        }
        let mut found: Vec<_> = found.items.into_iter().map(|(session, ())| session).collect();
        self.count_if_quick(&mut found);
        self.summaries.save_if_worthwhile();

        if found.iter().any(|session| session.id == id) {
            found.retain(|session| session.id == id);
        }
        let matches: BTreeSet<_> =
            found.iter().map(|session| format!("{}:{}", session.engine, session.id)).collect();
        if matches.len() > 1 {
            return Err(Error::Ambiguous { id: id.to_owned(), matches: matches.into_iter().collect() });
        }
        // Where two homes have the same session, the user's own is meant.
        let found = found.into_iter().min_by_key(|session| session.home.is_some());
        found.ok_or_else(|| unreadable.map_or_else(|| self.missing(engine, id), Error::Unreadable))
    }

    pub fn mark(&mut self, session: &Session, mark: Mark) -> Result<(), Error> {
        self.mark_all(std::slice::from_ref(session), &mark)
    }

    pub fn mark_all(&mut self, sessions: &[Session], mark: &Mark) -> Result<(), Error> {
        Marks::add(&self.marks_file, sessions, mark)
    }

    pub fn roots(&self) -> Vec<Root> {
        self.homes.iter().flat_map(|(_, launcher)| sessions::roots(launcher)).collect()
    }

    pub(crate) fn marks(&self) -> Result<Marks, Error> {
        Marks::load(&self.marks_file)
    }

    /// Looks at the engines' files, and meanwhile at what other processes have cached.
    pub(crate) fn survey(&mut self, filter: &Filter) -> Survey {
        let (homes, summaries) = (&self.homes, &mut self.summaries);
        let (survey, ()) = rayon::join(|| Survey::take(homes, filter), || summaries.reload());
        self.seen = Some(Sample::of(&survey, filter));
        survey
    }
}

impl Survey {
    pub(crate) fn take(homes: &[(Option<PathBuf>, Launcher)], filter: &Filter) -> Self {
        let engines = if filter.engine.is_some() { filter.engine.as_slice() } else { Engine::ALL };
        let scope = if filter.all { Scope::Everything } else { Scope::TopLevel };
        let mut survey = Self { homes: Vec::new(), problems: Vec::new() };
        for (_, launcher) in homes {
            let Scan { transcripts, problems } = sessions::scan(launcher, engines, scope);
            survey.homes.push(transcripts);
            survey.problems.extend(problems);
        }
        survey
    }

    pub(crate) fn transcripts(&self) -> impl Iterator<Item = &Transcript> {
        self.homes.iter().flatten()
    }
}
