use std::collections::BTreeMap;

use super::*;

struct Checkout {
    _root: tempfile::TempDir,
    dir: PathBuf,
    scratch: PathBuf,
}

impl Checkout {
    fn with(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let checkout =
            Self { dir: root.path().join("tree"), scratch: root.path().join("scratch"), _root: root };
        files.iter().for_each(|(path, content)| checkout.write(path, content));
        checkout
    }

    fn write(&self, path: &str, content: &str) {
        make_parent(&self.dir.join(path)).unwrap();
        fs::write(self.dir.join(path), content).unwrap();
    }

    fn hide(&self, paths: &[&str]) -> Vec<PathBuf> {
        hide(&self.dir, &self.scratch, paths.iter().map(PathBuf::from).collect()).unwrap()
    }

    fn put_back(&self) -> Vec<PathBuf> {
        put_back(&self.dir, &self.scratch).unwrap()
    }

    /// Folders and links included.
    fn listing(&self) -> BTreeMap<PathBuf, Option<String>> {
        let entries = WalkDir::new(&self.dir).into_iter().map(|entry| entry.unwrap().into_path());
        entries.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
    }
}

#[test]
fn recovery_restores_the_checkout_and_can_be_repeated() {
    let checkout = Checkout::with(&[(".tool/settings", "theirs"), (".tool/a/b", ""), ("src/x", "x")]);
    let before = checkout.listing();
    assert_eq!(checkout.hide(&[".tool", ".tool/a/b", "absent"]), [Path::new(".tool")]);
    let ours = [(".tool/settings", "ours".to_owned()), (".tool/new/file", "ours".to_owned())];
    stand_in(&checkout.dir, &checkout.scratch, &ours).unwrap();
    assert!(!checkout.dir.join(".tool/a").exists());
    checkout.write(".tool/new/file", "ou");

    for _ in 0..2 {
        recover(&checkout.dir, &checkout.scratch).unwrap();
        assert_eq!(checkout.listing(), before);
    }
}

#[test]
fn what_the_agent_wrote_stays_and_what_it_replaced_is_kept() {
    let checkout = Checkout::with(&[(".tool/a", "old a"), (".tool/b", "old b"), (".tool/c", "same")]);
    checkout.hide(&[".tool"]);
    for (path, content) in [(".tool/a", "new a"), (".tool/c", "same"), (".tool/d", "new d")] {
        checkout.write(path, content);
    }

    let displaced = checkout.put_back();
    let read = |path: &Path| fs::read_to_string(checkout.dir.join(path)).unwrap();
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| read(&Path::new(".tool").join(name))),
        ["new a", "old b", "same", "new d"]
    );
    assert_eq!(displaced.iter().map(|path| read(path)).collect::<Vec<_>>(), ["old a"]);
}

#[test]
fn nothing_is_moved_through_a_link() {
    let checkout = Checkout::with(&[("../common/plugins/p", "common"), ("real/plugins/p", "own")]);
    symlink("../common", checkout.dir.join("link")).unwrap();
    assert_eq!(checkout.hide(&["link/plugins", "real/plugins"]), ["link", "real/plugins"].map(Path::new));
    fs::remove_dir(checkout.dir.join("real")).unwrap();
    symlink("../common", checkout.dir.join("real")).unwrap();

    let displaced = checkout.put_back();
    assert_eq!(fs::read_to_string(checkout.dir.join("link/plugins/p")).unwrap(), "common");
    assert_eq!(fs::read_to_string(displaced[0].join("p")).unwrap(), "own");
}

#[test]
fn a_move_between_filesystems_can_be_cut_short() {
    let checkout = Checkout::with(&[(".tool/a", "a"), (".tool/b", "b")]);
    symlink("a", checkout.dir.join(".tool/link")).unwrap();
    let before = checkout.listing();
    write_list(&checkout.scratch, HIDDEN, &[".tool"]).unwrap();
    copy_then_remove(&checkout.dir.join(".tool"), &checkout.scratch.join(TURN).join("0")).unwrap();
    // As if the removal had got only halfway.
    checkout.write(".tool/b", "b");

    assert!(checkout.put_back().is_empty());
    assert_eq!(checkout.listing(), before);
    assert!(checkout.dir.join(".tool/link").is_symlink());
}

#[test]
fn a_damaged_list_keeps_the_files() {
    let checkout = Checkout::with(&[("config", "kept")]);
    checkout.hide(&["config"]);
    fs::write(checkout.scratch.join(TURN).join(HIDDEN), "[").unwrap();

    assert!(recover(&checkout.dir, &checkout.scratch).unwrap_err().to_string().contains("is damaged"));
    assert!(checkout.scratch.join(TURN).join("0").exists());
}
