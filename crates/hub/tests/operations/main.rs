#![allow(clippy::unwrap_used)]

mod rooms;

use ptln_hub::{
    AcceptTask, Actor, CommentOnTask, CreateRun, Error, GetRun, GetTask, Hub, ListEvents, ReadBoard,
    RecordTask, RequestTask,
};
use ptln_vocabulary::{
    GateCode, GateReport, Lane, LaneKind, RunKind, RunSpec, Stage, Task, TaskRequest, TaskStatus,
};

fn key() -> ptln_receipts::MachineKey {
    ptln_receipts::MachineKey::from_seed(&[1; 32])
}

async fn hub_with_run(dir: &tempfile::TempDir) -> Hub {
    let hub = Hub::open(&dir.path().join("hub.sqlite"), Actor::Person("ada".into()), key()).await.unwrap();
    let spec = RunSpec {
        kind: RunKind::Work,
        repo: "/repo".into(),
        checkout: "/repo".into(),
        source: "task".into(),
        title: "task".into(),
        base_branch: "main".into(),
        chain: None,
        name: None,
        no_commit: false,
        globals: None,
        thread: None,
        checkout_files: Default::default(),
        criteria: Vec::new(),
        check_policies: Vec::new(),
    };
    hub.call(CreateRun {
        id: "r".into(),
        spec,
        options: Default::default(),
        promotions: Vec::new(),
        tasks: vec!["task".into()],
    })
    .await
    .unwrap();
    hub
}

/// The record of a task at commit `a`, whose one check on commit `judged` gave `code`.
fn record(status: TaskStatus, judged: &str, code: GateCode) -> RecordTask {
    let lanes = vec![Lane::new(LaneKind::Check, "test", code, "")];
    let gate = Some(GateReport { lanes, ..GateReport::new(judged, chrono::Utc::now()) });
    let task =
        Task { index: 1, status, stage: Stage::Ended, commit: Some("a".into()), gate, ..Task::default() };
    RecordTask { run: "r".into(), task, served: false, message: None, facts: Vec::new() }
}

#[tokio::test]
async fn only_a_passing_report_on_that_commit_makes_a_task_done() {
    let dir = tempfile::tempdir().unwrap();
    let person = hub_with_run(&dir).await;
    let owner = person.as_owner().unwrap();
    assert!(owner.call(record(TaskStatus::Done, "a", GateCode::CheckFailed)).await.is_err());
    assert!(owner.call(record(TaskStatus::Done, "b", GateCode::Ok)).await.is_err());
    assert!(matches!(person.call(record(TaskStatus::Done, "a", GateCode::Ok)).await, Err(Error::OwnerOnly)));
    owner.call(record(TaskStatus::Done, "a", GateCode::Ok)).await.unwrap();
    assert_eq!(person.call(GetRun { run: "r".into() }).await.unwrap().tally.done, 1);
}

#[tokio::test]
async fn only_a_person_accepts_and_a_retry_of_it_is_harmless() {
    let dir = tempfile::tempdir().unwrap();
    let person = hub_with_run(&dir).await;
    let (owner, agent) = (
        person.as_owner().unwrap(),
        Hub::open(&dir.path().join("hub.sqlite"), Actor::Agent, key()).await.unwrap(),
    );
    owner.call(record(TaskStatus::Blocked, "a", GateCode::CheckFailed)).await.unwrap();
    let accept = |commit: &str| AcceptTask { run: "r".into(), index: 1, commit: commit.into(), sequel: None };

    assert!(agent.as_owner().is_err());
    for other in [&owner, &agent] {
        assert!(matches!(other.call(accept("a")).await, Err(Error::PeopleOnly)));
    }
    assert!(person.call(accept("b")).await.is_err());
    person.call_once("once", accept("a")).await.unwrap();
    person.call_once("once", accept("a")).await.unwrap();
    let events = agent.call(ListEvents { run: "r".into(), task: None, after: 0 }).await.unwrap();
    assert_eq!(events.iter().filter(|(_, event)| event.operation == "task.accept").count(), 1);
}

#[tokio::test]
async fn the_owners_record_keeps_a_request_made_meanwhile() {
    let dir = tempfile::tempdir().unwrap();
    let person = hub_with_run(&dir).await;
    person.call(RequestTask { run: "r".into(), index: 1, request: TaskRequest::Discard }).await.unwrap();
    person.as_owner().unwrap().call(record(TaskStatus::Done, "a", GateCode::Ok)).await.unwrap();
    assert_eq!(
        person.call(GetTask { run: "r".into(), index: 1 }).await.unwrap().request,
        Some(TaskRequest::Discard)
    );
}

#[tokio::test]
async fn a_task_cannot_come_to_rest_with_a_comment_that_its_builder_has_not_had() {
    let dir = tempfile::tempdir().unwrap();
    let person = hub_with_run(&dir).await;
    person.call(CommentOnTask { run: "r".into(), index: 1, text: "Wait".into() }).await.unwrap();
    person.as_owner().unwrap().call(record(TaskStatus::Done, "a", GateCode::Ok)).await.unwrap();
    let task = person.call(GetTask { run: "r".into(), index: 1 }).await.unwrap();
    assert_eq!(
        (task.unheard(), &task.request),
        (&["Wait".to_owned()][..], &Some(TaskRequest::Retry { note: None }))
    );
    let accept = AcceptTask { run: "r".into(), index: 1, commit: "a".into(), sequel: None };
    assert!(matches!(person.call(accept).await, Err(Error::Conflict(_))));
}

#[tokio::test]
async fn a_watch_sees_each_commit_of_another_hub_with_or_without_the_bell() {
    for has_bell in [true, false] {
        let dir = tempfile::tempdir().unwrap();
        if !has_bell {
            std::fs::create_dir(dir.path().join("hub.bell")).unwrap();
        }
        let writer = hub_with_run(&dir).await;
        let reader = Hub::open(&dir.path().join("hub.sqlite"), Actor::Agent, key()).await.unwrap();
        let mut watch = reader.watch().await.unwrap();
        // By its end, the watch has turned from polling to the bell, if it can.
        let quiet = tokio::time::timeout(std::time::Duration::from_millis(1500), watch.changed());
        assert!(quiet.await.is_err(), "a change was reported where there was none");
        for _ in 0..3 {
            let comment = writer.call(CommentOnTask { run: "r".into(), index: 1, text: "Hello".into() });
            let seen = tokio::time::timeout(std::time::Duration::from_secs(60), watch.changed());
            let (said, seen) = tokio::join!(comment, seen);
            said.unwrap();
            seen.unwrap().unwrap();
        }
    }
}

#[tokio::test]
async fn the_tasks_of_an_old_database_have_their_columns() {
    let dir = tempfile::tempdir().unwrap();
    let database = dir.path().join("hub.sqlite");
    std::fs::write(&database, include_bytes!("../../../ptln/tests/cli/stored/0.1.sqlite")).unwrap();
    let hub = Hub::open(&database, Actor::Agent, key()).await.unwrap();
    let runs = hub.call(ptln_hub::ListRuns { filter: Default::default() }).await.unwrap();
    let read = ReadBoard { repo: runs[0].spec.repo.clone(), live: Vec::new(), limits: [9; 5] };
    let totals: Vec<_> = hub.call(read).await.unwrap().tasks.iter().map(|page| page.total).collect();
    assert_eq!(totals, [0, 0, 1, 1, 1]);
}
