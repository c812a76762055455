//! What a hosted engine's hooks run.

use chrono::Utc;
use ptln_engines::interactive;
use ptln_vocabulary::{Activity, text};

use crate::record::Signalled;
use crate::{Error, Workspace};

impl Workspace {
    /// Notes what the engine of session `key` reports, and gives the reply that it expects.
    pub fn hook(&self, key: &str, input: &[u8]) -> Result<String, Error> {
        let (engine, go_on) = self.update(key, |record| {
            let signal = interactive::read_hook(record.launch.engine, input);
            if signal.session_id.is_some() && signal.session_id != record.launch.id {
                (record.launch.id, record.launch.has_history, record.title) =
                    (signal.session_id, false, None);
            }
            let is_answer = signal.stopped.is_some() && std::mem::take(&mut record.is_answering);
            let reply = signal.stopped.filter(|_| !is_answer);
            let go_on = reply.as_ref().and_then(|reply| record.keep_going.as_mut()?.next_turn(reply));
            if let Some(activity) = go_on.as_ref().map(|_| Activity::Working).or(signal.activity) {
                let reason = signal.reason.map(|reason| text::headline(&reason, 120));
                record.signal = Some(Signalled { activity, reason, at: Utc::now() });
                record.launch.has_history |= activity == Activity::Working || reply.is_some();
                record.is_unread = activity == Activity::Idle && (record.is_unread || reply.is_some());
            }
            (record.launch.engine, go_on)
        })?;
        Ok(interactive::hook_reply(engine, input, go_on.as_deref(), &self.scratch_dir(key)))
    }
}
