//! Reading what the engines saved.

use ptln_engines::{Conversation, Message, find_session};
use ptln_testkit::Step;

use crate::bench::{Bench, SERVER, call};

crate::on_each_engine!(a_resumed_conversation_is_read_back);
async fn a_resumed_conversation_is_read_back(mut bench: Bench) {
    bench.model.on("Use tabs", [Step::Read("README.md".to_owned()), Step::say("Tabs it is.")]);
    bench.model.on("And\nthen?", [call("one"), Step::say("Café.")]);
    bench.turn(bench.posture(), "Use tabs", &[], "").await;
    // A conversation can also gain a server on the way.
    let results = bench.turn(bench.posture(), "And\nthen?", &[bench.server(SERVER, "late")], "").await;
    assert!(results[1].contains("one from late"), "{results:?}");

    let (launcher, repo, home) = (bench.launcher(), bench.env.repo(), bench.env.home());
    assert!(find_session(&launcher, &[&home], None).unwrap().is_none());
    let session = find_session(&launcher, &[&home, &repo], None).unwrap().unwrap();
    assert_eq!((session.engine, session.cwd.as_ref()), (bench.engine, Some(&repo)));
    assert!(session.updated.elapsed().unwrap().as_secs() < 600);
    assert_eq!(find_session(&launcher, &[], Some(&session.id[..8])).unwrap().unwrap().id, session.id);

    let said = [(true, "Use tabs"), (false, "Tabs it is."), (true, "And\nthen?"), (false, "Café.")];
    let messages = said.map(|(from_user, text)| Message { from_user, text: text.to_owned() }).into();
    assert_eq!(session.conversation(10_000).unwrap(), Conversation { user_turns: 2, messages });
}
