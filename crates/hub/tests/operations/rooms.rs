use ptln_hub::{Actor, DiscussDraft, Error, Hub, ListEvents, Page, Post, ReadRoom, RemoveDraft};
use ptln_vocabulary::{Draft, Message, Speaker, Usage};

async fn hub(dir: &tempfile::TempDir, actor: Actor) -> Hub {
    Hub::open(&dir.path().join("hub.sqlite"), actor, super::key()).await.unwrap()
}

fn post(room: &str, text: &str) -> Post {
    let usage = Usage { output: 2, ..Usage::default() };
    Post {
        room: room.into(),
        message: Message { from: "eve".into(), usage, ..Message::new(Speaker::Person, text) },
    }
}

async fn numbers(hub: &Hub, page: Page, limit: u64) -> Vec<u64> {
    let (_, messages) = hub.call(ReadRoom { room: "r".into(), page, limit }).await.unwrap();
    messages.iter().map(|message| message.seq).collect()
}

#[tokio::test]
async fn a_room_is_paged_from_either_end() {
    let dir = tempfile::tempdir().unwrap();
    let hub = hub(&dir, Actor::Person("ada".into())).await;
    assert!(numbers(&hub, Page::Last, 9).await.is_empty());
    for _ in 0..5 {
        hub.call(post("r", "hello")).await.unwrap();
        hub.call(post("other", "hello")).await.unwrap();
    }
    let pages: [(Page, u64, &[u64]); 8] = [
        (Page::Last, 2, &[4, 5]),
        (Page::Before(4), 2, &[2, 3]),
        (Page::Before(2), 2, &[1]),
        (Page::Before(0), 2, &[]),
        (Page::Before(u64::MAX), 1, &[5]),
        (Page::After(0), 2, &[1, 2]),
        (Page::After(4), u64::MAX, &[5]),
        (Page::After(u64::MAX), 2, &[]),
    ];
    for (page, limit, expected) in pages {
        assert_eq!(numbers(&hub, page, limit).await, expected, "{page:?}");
    }
}

#[tokio::test]
async fn a_post_counts_once_and_is_from_its_caller() {
    let dir = tempfile::tempdir().unwrap();
    let (hub, agent) = (hub(&dir, Actor::Person("ada".into())).await, hub(&dir, Actor::Agent).await);
    for _ in 0..2 {
        assert_eq!(hub.call_once("first", post("r", "hello")).await.unwrap(), 1);
    }
    assert!(matches!(agent.call(post("r", "yes")).await, Err(Error::PeopleOnly)));
    assert!(
        hub.call(post("r", &"x".repeat(Message::MAX_BYTES)))
            .await
            .unwrap_err()
            .to_string()
            .contains("256 KiB")
    );

    let (room, messages) = hub.call(ReadRoom { room: "r".into(), page: Page::Last, limit: 9 }).await.unwrap();
    assert_eq!((room.length, room.usage.tokens(), messages[0].from.as_str()), (1, 2, "ada"));
    assert_eq!(hub.call(ListEvents { run: "r".into(), task: None, after: 0 }).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_draft_and_its_room_change_together_or_not_at_all() {
    let dir = tempfile::tempdir().unwrap();
    let hub = hub(&dir, Actor::Person("ada".into())).await;
    let first =
        DiscussDraft { draft: Draft { id: "r".into(), ..Draft::default() }, message: Message::default() };
    hub.call(first.clone()).await.unwrap();
    assert!(matches!(hub.call(first).await, Err(Error::Conflict(_))));
    assert_eq!(numbers(&hub, Page::Last, 9).await, [1]);
    hub.call(RemoveDraft { id: "r".into() }).await.unwrap();
    assert!(numbers(&hub, Page::Last, 9).await.is_empty());
}
