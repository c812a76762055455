//! What a check, a script or an engine may touch from within its worktree.

use std::path::Path;

use ptln_git::Worktree;
use ptln_process::{Confinement, Launcher};

use crate::naming;
use crate::shop::Shop;

/// Workflows and package registries read this one, so builds need it.
const BUILDS_OWN_TOKEN: &str = "GITHUB_TOKEN";

/// The extension of a folder beside a scratch folder, which children can read.
pub(super) const TOOLS: &str = "tools";

impl Shop {
    /// Starts children that can change `tree` and `scratch`, and nothing else of the repository's or ours.
    pub(crate) async fn confined_to(&self, tree: &Worktree<'_>, scratch: &Path) -> std::io::Result<Launcher> {
        let (repo, git) = (&self.repo, self.repo.common_dir());
        fs_err::create_dir_all(scratch)?;
        // Other builders' worktrees are left out: there may be hundreds, and what is in them gets judged.
        let is_protected = |other: &Worktree<'_>| {
            other
                .claimant()
                .is_none_or(|it| naming::is_gate_claim(&it) || crate::session_tree::is_session_claim(&it))
        };
        let others = repo.worktrees().filter(is_protected).map(|other| other.path().to_owned());
        let ours =
            [repo.checkout(), repo.identity(), git, &git.join("objects/pack"), &git.join("objects/info")]
                .map(Path::to_owned);
        // They tell us, who are not confined, where the worktree and its repository are and whose it is.
        let links = ["gitdir", "commondir", "ptln-claim"].map(|name| tree.git_dir().join(name));
        let ours =
            ours.into_iter().chain(links).chain([tree.path().join(".git"), scratch.with_extension(TOOLS)]);
        let tokens = ptln_forge::TOKEN_VARIABLES.iter().filter(|&&name| name != BUILDS_OWN_TOKEN);
        let confinement = Confinement {
            read_only: ours.chain(others).filter(|path| path != tree.path()).collect(),
            hidden: vec![self.home.root().to_owned(), self.pool.dir.clone()],
            writable: [tree.path(), tree.git_dir(), &git.join("objects"), &git.join("lfs"), scratch]
                .map(Path::to_owned)
                .into(),
            withheld_variables: tokens.map(|name| name.to_string()).collect(),
        };
        Ok(self.launcher.clone().confined(self.confinement().await, confinement))
    }
}

/// Puts a stand-in for git in `folder`, and gives the variables that make children use it.
pub(super) fn lenient_git(shop: &Shop, folder: &Path) -> std::io::Result<Vec<(String, String)>> {
    let Some((git, path)) = ptln_process::find_program("git").zip(shop.launcher.variable("PATH")) else {
        return Ok(Vec::new());
    };
    let git = shlex::try_quote(&git.to_string_lossy()).map_err(std::io::Error::other)?.into_owned();
    fs_err::create_dir_all(folder)?;
    fs_err::write(folder.join("git"), include_str!("git.sh").replace("\"$PARTYLINE_GIT\"", &git))?;
    fs_err::set_permissions(folder.join("git"), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(vec![("PATH".to_owned(), format!("{}:{}", folder.display(), path.display()))])
}
