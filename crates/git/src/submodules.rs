use std::path::Path;

use crate::runner::{Git, config_entries, path_from, records};
use crate::{Error, Repo};

impl Repo {
    /// Checks out the submodules of the checkout that `git` is in, to any depth.
    ///
    /// `--init` would write to the user's git config, so each one is made active for one command.
    /// The user's own clone of it, under `source_git_dir`, is tried first: that needs no network.
    pub(crate) async fn check_out_submodules(&self, git: &Git, source_git_dir: &Path) -> Result<(), Error> {
        if !git.dir.join(".gitmodules").is_file() {
            return Ok(());
        }
        let listing = git.quick("config -z --file .gitmodules --list").bytes().await?;
        let present = gitlinks(git).await?;
        for (key, path) in config_entries(&listing) {
            let Some(name) = key.strip_prefix("submodule.").and_then(|key| key.strip_suffix(".path")) else {
                continue;
            };
            if !present.iter().any(|gitlink| gitlink == Path::new(&path)) {
                continue;
            }
            let update = async |git: Git| {
                let git = git.with_setting(format!("submodule.{name}.active=true"));
                git.guarded("submodule update --quiet --").arg(format!(":(literal){path}")).run().await
            };
            let clone = source_git_dir.join("modules").join(name);
            let mut cloned = false;
            if clone.join("HEAD").is_file() && !name.split('/').any(|part| part.is_empty() || part == "..") {
                let from_clone = format!("submodule.{name}.url={}", clone.display());
                let git =
                    git.clone().with_setting(from_clone).with_setting("protocol.file.allow=always".into());
                cloned = update(git).await.is_ok();
            }
            let inner = git.within(&git.dir.join(&path));
            if !cloned {
                if inner.dir.join(".git").exists() {
                    // The user's clone lacks the commit, so aim the copy at the real remote.
                    let url = git.quick("config --file").arg(clone.join("config")).arg("remote.origin.url");
                    let url = url.text().await?;
                    inner.quick("remote set-url origin --").arg(url).run().await?;
                }
                update(git.clone()).await?;
            }
            Box::pin(self.check_out_submodules(&inner, &clone)).await?;
        }
        Ok(())
    }
}

/// The paths in the index that stand for other repositories.
pub(crate) async fn gitlinks(git: &Git) -> Result<Vec<std::path::PathBuf>, Error> {
    let entries = git.quick("ls-files -z --stage").bytes().await?;
    let links = records(&entries).filter(|entry| entry.starts_with(b"160000 "));
    Ok(links.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1)).map(path_from).collect())
}
