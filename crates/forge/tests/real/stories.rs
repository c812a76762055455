//! What must be the same on every forge.

use ptln_forge::{Ci, Proposal, State, TOKEN_VARIABLES, markdown};
use ptln_testkit::forge::{Host, Person, Protection, PullState, REQUIRED_CHECK, Remark, Status};
use ptln_testkit::{TestEnv, on_every_forge, wait_until};

use crate::stage::{BRANCH, PROPOSAL, Stage, assert_has, open, push};

on_every_forge! {
    play:
    proposing_again_updates_and_closing_again_is_harmless,
    a_draft_stays_one_and_long_text_is_cut,
    readying_a_draft_keeps_its_title_and_is_harmless_to_repeat,
    a_wrong_token_is_named_and_not_shown,
    it_merges_only_when_protected_and_green,
    green_already_merges_at_once_unless_it_is_behind,
    auto_merge_is_for_one_commit_and_one_base,
    ci_is_the_latest_run_of_each_check_on_the_tip,
    only_writers_are_heard,
}

fn play<H>(start: fn(&mut TestEnv) -> H, story: impl AsyncFnOnce(Stage<H>)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(story(Stage::new(start)));
}

async fn proposing_again_updates_and_closing_again_is_harmless(stage: Stage<impl Host>) {
    let Stage { env, host, forge, .. } = &stage;
    forge.check().await.unwrap();
    env.git(["push", "--quiet", "origin", "HEAD~:refs/heads/release/1"]);
    let pull = stage.propose().await;
    assert!(pull.url.starts_with("http") && pull.url.ends_with("/1"), "{pull:?}");
    // Enough others that it is not on a first page of Gitea's.
    for head in ["a", "b", "c"] {
        push(env, head);
        forge.propose(&Proposal { head, ..PROPOSAL }).await.unwrap();
    }

    let changed = Proposal { base: "release/1", title: "--new", body: "@file é\n\nmore", ..PROPOSAL };
    assert_eq!(forge.propose(&changed).await.unwrap(), pull);
    let pulls = host.pulls();
    let record = &pulls[0];
    assert_eq!((pulls.len(), record.draft), (4, false));
    assert_eq!(
        [&record.head, &record.base, &record.title, &record.body],
        [BRANCH, "release/1", "--new", changed.body]
    );

    for _ in 0..2 {
        forge.close(pull.number).await.unwrap();
        assert_eq!(forge.standing(pull.number).await.unwrap().state, State::Closed);
    }
    assert_eq!(stage.propose().await.number, 5);

    let error = forge.propose(&Proposal { head: "unpushed", ..PROPOSAL }).await.unwrap_err();
    assert!(!error.is_transient() && !forge.standing(99).await.unwrap_err().is_transient(), "{error}");
}

async fn a_draft_stays_one_and_long_text_is_cut(stage: Stage<impl Host>) {
    let (title, body) = ("é".repeat(999), markdown::block(&"/close\n```\n".repeat(20_000)));
    stage.forge.propose(&Proposal { title: &title, body: &body, draft: true, ..PROPOSAL }).await.unwrap();
    let record = &stage.host.pulls()[0];
    assert!(record.draft && record.title.ends_with("é…") && record.body.starts_with("_Cut short"));
    assert_eq!(record.state, PullState::Open);

    stage.propose().await;
    assert!(stage.host.pulls()[0].draft);
    stage.host.protect(Protection::UpToDateChecks);
    assert_eq!(stage.auto_merge(1).await, "it is a draft");
}

async fn readying_a_draft_keeps_its_title_and_is_harmless_to_repeat(stage: Stage<impl Host>) {
    let pull = stage.forge.propose(&Proposal { draft: true, ..PROPOSAL }).await.unwrap();
    assert!(stage.host.pulls()[0].draft);
    for _ in 0..2 {
        stage.forge.ready(pull.number).await.unwrap();
        let record = &stage.host.pulls()[0];
        assert_eq!((record.draft, &*record.title, &*record.body), (false, PROPOSAL.title, PROPOSAL.body));
    }
}

async fn a_wrong_token_is_named_and_not_shown(mut stage: Stage<impl Host>) {
    let token = "0123456789abcdef0123456789abcdef01234567";
    for value in [token, ""] {
        for name in TOKEN_VARIABLES {
            stage.env.set_var(name, value);
        }
        let error = match open(&stage.env) {
            Ok(forge) => forge.check().await.unwrap_err(),
            Err(error) => error,
        };
        let hint = error.hint().unwrap();
        assert!(hint.contains("_TOKEN") || hint.contains("gh auth login"), "{error:?}");
        assert!(!error.is_transient() && !format!("{error:?}").contains(token), "{error:?}");
    }
}

async fn it_merges_only_when_protected_and_green(stage: Stage<impl Host>) {
    let Stage { env, host, forge, commit } = &stage;
    let state = || (host.pulls()[0].state, host.pulls()[0].auto_merge);
    stage.propose().await;
    assert_has(stage.auto_merge(1).await, "`main` has no");
    host.protect(Protection::Checks);
    assert_has(stage.auto_merge(1).await, "up-to-date");
    assert_eq!(state(), (PullState::Open, false));

    host.protect(Protection::UpToDateChecks);
    host.report(commit, "other", Status::Passed);
    for status in [Status::Pending, Status::Failed] {
        assert_eq!(stage.auto_merge(1).await, "enabled");
        host.report(commit, REQUIRED_CHECK, status);
        assert_eq!(state(), (PullState::Open, true));
    }

    host.report(commit, REQUIRED_CHECK, Status::Passed);
    wait_until("the merge", || state().0 == PullState::Merged);
    let tip = env.git(["ls-remote", "origin", "refs/heads/main"])[..40].to_owned();
    let standing = forge.standing(1).await.unwrap();
    assert_eq!((standing.state, &standing.head), (State::Merged { commit: Some(tip) }, commit));
    assert_eq!(stage.auto_merge(1).await, "enabled");
    forge.cancel_auto_merge(1).await.unwrap();
    forge.close(1).await.unwrap();
    assert_eq!(state().0, PullState::Merged);
}

async fn green_already_merges_at_once_unless_it_is_behind(mut stage: Stage<impl Host>) {
    stage.env.git(["reset", "--quiet", "--hard", "HEAD~"]);
    stage.env.commit(&[("other.txt", "other\n")]);
    stage.env.git(["push", "--quiet", "origin", "main"]);
    stage.host.protect(Protection::UpToDateChecks);
    for (head, commit) in [(BRANCH, stage.commit.clone()), ("current", push(&stage.env, "current"))] {
        stage.host.report(&commit, REQUIRED_CHECK, Status::Passed);
        stage.commit = commit;
        let pull = stage.forge.propose(&Proposal { head, ..PROPOSAL }).await.unwrap();
        assert_eq!(stage.auto_merge(pull.number).await, "enabled");
    }
    wait_until("the merge", || stage.host.pulls()[1].state == PullState::Merged);
    assert_eq!(stage.host.pulls()[0].state, PullState::Open);
}

async fn auto_merge_is_for_one_commit_and_one_base(stage: Stage<impl Host>) {
    let Stage { env, host, forge, .. } = &stage;
    let state = || (host.pulls()[0].state, host.pulls()[0].auto_merge);
    host.protect(Protection::UpToDateChecks);
    env.git(["push", "--quiet", "origin", "HEAD~:refs/heads/open"]);
    stage.propose().await;
    assert_eq!(stage.auto_merge(1).await, "enabled");
    forge.propose(&Proposal { base: "open", ..PROPOSAL }).await.unwrap();
    assert_eq!(stage.auto_merge(1).await, "its base is now `open`");
    assert_eq!(state(), (PullState::Open, false));

    stage.propose().await;
    assert_eq!(stage.auto_merge(1).await, "enabled");
    for _ in 0..2 {
        forge.cancel_auto_merge(1).await.unwrap();
    }
    let other = push(env, BRANCH);
    stage.wait_for_tip(&other).await;
    host.report(&other, REQUIRED_CHECK, Status::Passed);
    assert_eq!(stage.auto_merge(1).await, "its tip is not the commit that was verified");
    assert_eq!(state(), (PullState::Open, false));
}

async fn ci_is_the_latest_run_of_each_check_on_the_tip(stage: Stage<impl Host>) {
    let Stage { env, host, forge, commit } = &stage;
    let ci = async || forge.standing(1).await.unwrap().ci;
    stage.propose().await;
    assert_eq!(ci().await, Ci::None);
    host.report(commit, "unit", Status::Failed);
    for check in ["a", "b", "c", "status"] {
        host.report(commit, check, Status::Passed);
    }
    let Ci::Red(failures) = ci().await else { panic!("not red") };
    assert!(failures.len() == 1 && failures[0].name.ends_with("unit"), "{failures:?}");
    assert_has(&failures[0].detail, "3 tests failed");
    assert_has(&failures[0].detail, "http://");

    host.report(commit, "unit", Status::Pending);
    assert_eq!(ci().await, Ci::Pending);
    host.report(commit, "unit", Status::Passed);
    assert_eq!(ci().await, Ci::Green);

    host.report(commit, "unit", Status::Failed);
    let next = push(env, BRANCH);
    stage.wait_for_tip(&next).await;
    assert!(matches!(ci().await, Ci::None | Ci::Pending));
}

async fn only_writers_are_heard(stage: Stage<impl Host>) {
    use Remark::*;
    stage.propose().await;
    for who in Person::ALL.into_iter().rev() {
        for kind in [Approval, Conversation, ChangesRequested, OnCodeResolved, OnCode, OnCodePending] {
            stage.host.remark(1, who, kind, &format!("{who:?} {kind:?}"));
        }
    }
    assert_eq!(stage.heard().await, ["Writer ChangesRequested", "Writer Conversation", "Writer OnCode"]);
    let comments = stage.forge.standing(1).await.unwrap().comments;
    let on_code = comments.iter().find(|comment| comment.body == "Writer OnCode").unwrap();
    assert_eq!(
        (&*on_code.author, on_code.path.as_deref(), on_code.line),
        ("writer", Some("feature.txt"), Some(1))
    );
}
