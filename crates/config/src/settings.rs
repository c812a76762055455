use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ptln_receipts::PublicKey;
use ptln_vocabulary::{Engine, EngineSettings, RunOptions, Theme};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::Error;

/// The user's settings. They live outside every repository, so that no repository can widen a posture.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub run: RunOptions,
    /// Options for one repository, by the path of its main checkout.
    pub repos: BTreeMap<PathBuf, RunOptions>,
    pub engines: BTreeMap<Engine, EngineSettings>,
    /// Other machines whose receipts count, by any name.
    #[serde(rename = "trusted-keys")]
    pub trusted_keys: BTreeMap<String, PublicKey>,
    pub sessions: SessionSettings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SessionSettings {
    /// Other homes whose engines' sessions are listed too.
    pub look_in: Vec<PathBuf>,
    /// Whether the desktop is told when a session needs its person. By default it is.
    pub notify: Option<bool>,
    pub theme: Option<Theme>,
}

impl Settings {
    pub fn run_options(&self, repo: &Path) -> RunOptions {
        self.repos.get(repo).cloned().unwrap_or_default().over(self.run.clone())
    }

    pub fn engine(&self, engine: Engine) -> EngineSettings {
        self.engines.get(&engine).cloned().unwrap_or_default()
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let settings: Self = toml::from_str(text)?;
        for options in settings.repos.values().chain([&settings.run]) {
            options.validate().map_err(<toml::de::Error as serde::de::Error>::custom)?;
        }
        Ok(settings)
    }
}

/// The settings file. Edits keep the user's comments, and never replace a file that does not parse.
pub struct SettingsFile {
    path: PathBuf,
}

impl SettingsFile {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn load(&self) -> Result<Settings, Error> {
        Settings::parse(&self.text()?).map_err(|error| self.damaged(error))
    }

    pub fn text(&self) -> Result<String, Error> {
        match fs_err::read_to_string(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            text => Ok(text?),
        }
    }

    /// Sets a run option, for `repo` alone if one is given, or a dotted key such as `engines.claude.path`.
    pub fn set(&self, repo: Option<&Path>, key: &str, value: &str) -> Result<(), Error> {
        self.edit(|document| {
            let mut try_value = |value: Value| {
                let (table, name) = locate(document, repo, key)?;
                *table.entry(name).or_insert(Item::None) = Item::Value(value);
                Settings::parse(&document.to_string())
                    .map(drop)
                    .map_err(|error| rejected(key, error.message()))
            };
            // `4` is a number for `workers` and a name for `model`.
            match value.parse() {
                Ok(typed) => try_value(typed).or_else(|error| try_value(value.into()).map_err(|_| error)),
                Err(_) => try_value(value.into()),
            }
        })
    }

    pub fn unset(&self, repo: Option<&Path>, key: &str) -> Result<(), Error> {
        self.edit(|document| {
            let (table, name) = locate(document, repo, key)?;
            table.remove(name).map(drop).ok_or_else(|| Error::NotSet(key.to_owned()))
        })
    }

    fn edit(&self, change: impl FnOnce(&mut DocumentMut) -> Result<(), Error>) -> Result<(), Error> {
        let lock = fs_err::File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        let mut document = self.text()?.parse().map_err(|error| self.damaged(error))?;
        change(&mut document)?;
        Ok(crate::replace_file(&self.path, document.to_string().as_bytes())?)
    }

    fn damaged(&self, reason: impl ToString) -> Error {
        Error::Damaged { path: self.path.clone(), reason: reason.to_string().trim_end().to_owned() }
    }
}

/// The table that holds `key`, made if need be, and the key's name in it.
fn locate<'d, 'k>(
    document: &'d mut DocumentMut,
    repo: Option<&Path>,
    key: &'k str,
) -> Result<(&'d mut dyn TableLike, &'k str), Error> {
    let repo = repo.map(Path::to_string_lossy);
    let (tables, name) = match (key.rsplit_once('.'), &repo) {
        (Some(_), Some(_)) => {
            return Err(rejected(key, "it applies to the whole machine, so leave out --repo"));
        }
        (Some((tables, name)), None) => (tables.split('.').collect(), name),
        (None, Some(repo)) => (vec!["repos", repo], key),
        (None, None) => (vec!["run"], key),
    };
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for part in tables {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let item = table.entry(part).or_insert(Item::Table(empty));
        table = item.as_table_like_mut().ok_or_else(|| rejected(key, &format!("`{part}` is not a table")))?;
    }
    Ok((table, name))
}

fn rejected(key: &str, reason: &str) -> Error {
    Error::Rejected { key: key.to_owned(), reason: reason.trim_end().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_with(text: &str) -> (tempfile::TempDir, SettingsFile) {
        let dir = tempfile::tempdir().unwrap();
        let file = SettingsFile::new(dir.path().join("settings.toml"));
        fs_err::write(file.path(), text).unwrap();
        (dir, file)
    }

    #[test]
    fn edits_keep_comments_and_stack_by_repository() {
        let (_dir, file) = file_with("\u{feff}[run]\r\n# Mine.\r\nworkers = 2\r\n");
        let repo = Path::new("/code/a.b");
        file.set(None, "workers", "3").unwrap();
        file.set(None, "model", "4").unwrap();
        file.set(Some(repo), "allow-bash", "true").unwrap();
        file.set(None, "engines.codex.args", r#"["-p", "night"]"#).unwrap();

        let settings = file.load().unwrap();
        let options = settings.run_options(repo);
        assert_eq!(
            (options.workers(), options.allow_bash, options.model.as_deref()),
            (3, Some(true), Some("4"))
        );
        assert_eq!(settings.run_options(Path::new("/code/other")).allow_bash, None);
        assert_eq!(settings.engine(Engine::Codex).args, ["-p", "night"]);
        assert!(file.text().unwrap().contains("# Mine."));
    }

    #[test]
    fn a_bad_edit_or_a_damaged_file_changes_nothing() {
        for (text, key, value) in [("", "workers", "99"), ("", "wrokers", "1"), ("[run", "workers", "1")] {
            let (_dir, file) = file_with(text);
            assert!(file.set(None, key, value).is_err());
            assert_eq!(file.text().unwrap(), text);
        }
    }
}
