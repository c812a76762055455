//! A seeded home full of sessions: a few huge, most small, and mostly tool output, as real ones are.

use std::path::Path;
use std::time::Duration;

use ptln_testkit::transcripts::Transcript;
use serde_json::json;

/// In a prompt of every hundredth session, and in the last tool output of the same sessions.
pub(super) const RARE_IN_PROMPTS: &str = "zugzwang";
pub(super) const RARE_IN_OUTPUT: &str = "quokka";
/// In every session.
pub(super) const COMMON: &str = "please";

const VOCABULARY: usize = 50_000;
const PROJECTS: usize = 40;
/// Codex begins every session with about this much of its own instructions.
const CODEX_PREAMBLE_BYTES: usize = 70_000;

/// The sizes of `count` sessions that fall from `largest` by a power law, and add up to about `total`.
pub(super) fn sizes(count: usize, total: f64, largest: f64) -> Vec<usize> {
    let sizes = |power: f64| (1..=count).map(move |rank| largest / (rank as f64).powf(power));
    let mut powers = (0..2000).map(|thousandths| f64::from(thousandths) / 1e3);
    let power = powers.find(|&power| sizes(power).sum::<f64>() <= total).unwrap_or(2.0);
    sizes(power).map(|size| size as usize).collect()
}

/// One in four is Codex's. The first is the newest, and is given back so that it can go on.
pub(super) fn write(home: &Path, sizes: &[usize]) -> Option<Transcript> {
    let mut prose = Prose::new();
    let mut sessions = sizes.iter().enumerate().map(|(number, &size)| {
        let id = format!("{:08x}-{:04x}-4000-8000-{number:012x}", prose.next() as u32, prose.next() as u16);
        let cwd = home.join(format!("code/project-{}", prose.below(PROJECTS)));
        let age = Duration::from_secs(if number == 0 { 60 } else { 3600 + prose.below(90 * 86_400) as u64 });
        let transcript = if number % 4 == 3 {
            let text = prose.sentences(CODEX_PREAMBLE_BYTES.min(size / 2));
            let instructions = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]});
            Transcript::codex(&id, cwd).ago(age).record(json!({"ordinal": 2, "type": "response_item", "payload": instructions}))
        } else {
            Transcript::claude(&id, cwd).ago(age)
        };
        let mut transcript = converse(transcript, &mut prose, size, number % 100 == 50);
        transcript.write(home);
        transcript
    });
    let first = sessions.next();
    sessions.for_each(drop);
    first
}

fn converse(mut transcript: Transcript, prose: &mut Prose, size: usize, has_rare_words: bool) -> Transcript {
    loop {
        transcript = transcript.user(&format!("{} {COMMON}", prose.sentences(200)));
        for _ in 0..=prose.below(8) {
            if transcript.unwritten_bytes() + 4000 < size {
                let bytes = 100 << prose.below(9);
                let output = prose.code(bytes.min((size - transcript.unwritten_bytes()) / 2));
                transcript = transcript.tool(&format!("cat {}", prose.code(30)), &output);
            }
        }
        transcript = transcript.agent(&prose.sentences(600));
        if transcript.unwritten_bytes() + 4000 >= size && has_rare_words {
            return transcript.user(RARE_IN_PROMPTS).tool("make", RARE_IN_OUTPUT).agent("Done.");
        } else if transcript.unwritten_bytes() + 4000 >= size {
            return transcript;
        }
    }
}

/// Made-up words, of which a few are frequent and most are rare.
struct Prose {
    state: u64,
    words: Vec<String>,
}

impl Prose {
    fn new() -> Self {
        let mut prose = Self { state: 5, words: Vec::new() };
        for rank in 0..VOCABULARY {
            let syllables = 1 + (rank + 1).ilog(30);
            let mut syllable =
                |_| [b"bcdfghklmnprstvw"[prose.below(16)], b"aeiou"[prose.below(5)]].map(char::from);
            let word = (0..syllables).flat_map(&mut syllable).collect();
            prose.words.push(word);
        }
        prose
    }

    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    fn sentences(&mut self, bytes: usize) -> String {
        self.text(bytes, &[" ", " ", " ", " ", " ", " ", " ", ", ", ". "])
    }

    fn code(&mut self, bytes: usize) -> String {
        self.text(
            bytes,
            &[" ", " ", "_", ".", "::", "/", "(", ", ", " = \"", "\");\n        ", " {\n    ", " 42 "],
        )
    }

    fn text(&mut self, bytes: usize, separators: &[&str]) -> String {
        let mut text = String::with_capacity(bytes + 32);
        while text.len() < bytes {
            let most = VOCABULARY >> self.below(14);
            let (word, separator) = (self.below(most), self.below(separators.len()));
            text += &self.words[word];
            text += separators[separator];
        }
        text
    }
}
