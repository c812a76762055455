//! Other trackers' boards, to read and to import from: the repository's own forge, and MCP servers that serve one.
//!
//! What comes from them has no control characters, and no link but to the web.

mod forge;
mod listing;
mod server;

use std::rc::Rc;

pub use listing::{Listing, Scope, SourceCard, SourceColumn};
use ptln_config::McpServer;
use ptln_forge::Forge;
use ptln_line::Error;
use ptln_plan::Planner;
use ptln_process::Launcher;
use ptln_vocabulary::text;

/// One tracker.
#[derive(Clone)]
pub struct Source {
    name: String,
    way: Way,
}

#[derive(Clone)]
enum Way {
    Forge(Rc<Forge>),
    Server(McpServer, server::Setting),
}

impl Source {
    /// The forge that the repository's remote is on. It uses no network.
    pub async fn forge(planner: &Planner) -> Result<Self, Error> {
        let forge = planner.line().forge_at(planner.dir()).await?;
        Ok(Self { name: forge.provider().to_string(), way: Way::Forge(forge.into()) })
    }

    /// The catalogue's entries that serve a board.
    pub fn catalogued(planner: &Planner) -> Result<Vec<Self>, Error> {
        let home = planner.line().home();
        let setting = server::Setting {
            launcher: Launcher::guarded(&home.root().join("sources")),
            dir: home.root().into(),
        };
        let boards = home.mcp_servers()?.into_iter().filter(|server| server.board);
        Ok(boards.map(|it| Self { name: it.name.clone(), way: Way::Server(it, setting.clone()) }).collect())
    }

    /// An entry of the catalogue, or else the forge by its kind.
    pub async fn named(planner: &Planner, name: &str) -> Result<Self, Error> {
        let mut all = Self::catalogued(planner)?;
        all.extend(Self::forge(planner).await);
        let names: Vec<_> = all.iter().map(|source| source.name.clone()).collect();
        all.into_iter().find(|source| source.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let hint = match names[..] {
                [] => "Give a server in ~/.partyline/mcp.json `\"board\": true`".to_owned(),
                _ => format!("Choose from {}", text::some_of(&names, 20)),
            };
            Error::refused(format!("There is no source called `{}`", text::headline(name, 40)), hint)
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its projects, if it has any to choose from.
    pub async fn scopes(&self) -> Result<Vec<Scope>, Error> {
        match &self.way {
            Way::Forge(_) => Ok(Vec::new()),
            Way::Server(server, setting) => server::scopes(server, setting).await,
        }
    }

    pub async fn read(&self, scope: Option<&str>) -> Result<Listing, Error> {
        match &self.way {
            Way::Forge(_) if scope.is_some() => Err(self.has_no_scopes()),
            Way::Forge(forge) => forge::read(forge).await,
            Way::Server(server, setting) => server::read(server, setting, scope).await,
        }
    }

    /// The card that each of `names`, an id or a link, stands for.
    pub async fn find(&self, scope: Option<&str>, names: &[String]) -> Result<Vec<SourceCard>, Error> {
        let mut cards = Vec::new();
        match &self.way {
            Way::Forge(forge) if scope.is_none() => {
                for name in names {
                    cards.push(forge::find(forge, name.trim()).await?);
                }
            }
            _ => {
                let listing = self.read(scope).await?;
                for name in names.iter().map(|name| name.trim()) {
                    let is_it = |card: &&SourceCard| card.id == name || card.url.as_deref() == Some(name);
                    cards.push(listing.cards().find(is_it).cloned().ok_or_else(|| {
                        let message = format!("{} has no card `{}`", self.name, text::headline(name, 80));
                        Error::refused(message, "Check the id and --scope; `S` on the board lists the cards")
                    })?);
                }
            }
        }
        Ok(cards)
    }

    fn has_no_scopes(&self) -> Error {
        Error::refused(format!("{} has only this repository's issues", self.name), "Leave out --scope")
    }
}
