mod files;
mod hooks;
mod invocations;
mod screens;

use std::path::{Path, PathBuf};

use ptln_process::Launcher;

/// A temporary home folder, with a repository in it.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write("repo/.git/HEAD", "");
        home
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: &str) {
        let path = self.path(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    fn launcher(&self, variables: &[(&str, &str)]) -> Launcher {
        let others = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        Launcher::direct().with_environment(others.chain([("HOME".into(), self.path("").into())]))
    }
}
