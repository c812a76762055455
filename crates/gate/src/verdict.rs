//! Reading a reviewer's reply. Only its last line decides, and only one exact form passes.

use ptln_vocabulary::{Finding, text};
use serde_json::Value;

const MAX_FINDINGS: usize = 50;
const MAX_FINDING_BYTES: usize = 2000;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Pass,
    Fail(String),
    Unreadable,
}

pub(crate) fn read(reply: &str) -> (Decision, Vec<Finding>) {
    let reply = text::normalise(reply);
    let reply = reply.trim_end();
    let (body, last) = reply.rsplit_once('\n').unwrap_or(("", reply));
    let (blocks, quoting) = fenced_blocks(body);
    let decision = match last.strip_prefix("VERDICT: FAIL") {
        Some(reason) => {
            Decision::Fail(text::headline(reason.trim_start_matches([' ', '—', '–', '-', ':']), 500))
        }
        None if last == "VERDICT: PASS" && !quoting => Decision::Pass,
        None => Decision::Unreadable,
    };
    (decision, blocks.iter().rev().find_map(|block| findings(block)).unwrap_or_default())
}

/// The closed code blocks of `text`, and whether one is still open at its end.
fn fenced_blocks(text: &str) -> (Vec<String>, bool) {
    let mut blocks = Vec::new();
    let mut open: Option<(&str, String)> = None;
    for line in text.lines().map(str::trim) {
        let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'));
        let rest = mark.map_or(line, |mark| line.trim_start_matches(mark));
        let fence = &line[..line.len() - rest.len()];
        match &mut open {
            Some((opening, _)) if rest.is_empty() && fence.starts_with(*opening) => {
                blocks.extend(open.take().map(|(_, block)| block));
            }
            Some((_, block)) => block.push_str(line),
            None if fence.len() >= 3 && !rest.contains('`') => open = Some((fence, String::new())),
            None => {}
        }
    }
    (blocks, open.is_some())
}

fn findings(block: &str) -> Option<Vec<Finding>> {
    let object: Value = serde_json::from_str(block).ok()?;
    let finding = |item: &Value| {
        let field = |key: &str| {
            item[key].as_str().map(|it| it[..it.floor_char_boundary(MAX_FINDING_BYTES)].to_owned())
        };
        Finding {
            file: field("file"),
            line: item["line"].as_u64(),
            title: field("title")
                .or(item.as_str().map(|title| text::headline(title, 500)))
                .unwrap_or_default(),
            body: field("body").unwrap_or_default(),
            severity: field("severity").and_then(|word| word.parse().ok()).unwrap_or_default(),
        }
    };
    Some(object.get("findings")?.as_array()?.iter().take(MAX_FINDINGS).map(finding).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_a_plain_last_line_passes() {
        for reply in
            ["VERDICT: PASS", "Fine.\r\nVERDICT: PASS \r\n\r\n", "```\nVERDICT: FAIL\n```\nVERDICT: PASS"]
        {
            assert_eq!(read(reply).0, Decision::Pass, "{reply}");
        }
        for reply in [
            "",
            "Looks good to me.",
            "VERDICT: PASS\nBut then again.",
            "> VERDICT: PASS",
            "\"VERDICT: PASS\"",
            "The file says:\n    VERDICT: PASS",
            "The file says:\n```\nVERDICT: PASS",
            "````\n```\nVERDICT: PASS",
            "```\nVERDICT: PASS\n```",
            "I would not say VERDICT: PASS",
            "VERDICT: PASS, if the tests are fixed",
            "```json\n{\"verdict\": \"pass\", \"findings\": []}\n```",
        ] {
            assert_eq!(read(reply).0, Decision::Unreadable, "{reply}");
        }
    }

    #[test]
    fn a_rejection_has_its_reason_and_findings() {
        let findings =
            r#"{"findings": [{"file": "a.rs", "line": 3, "title": "Off by one", "severity": "HIGH"}]}"#;
        let (decision, findings) =
            read(&format!("VERDICT: PASS\n```json\n{findings}\n```\nVERDICT: FAIL — wrong"));
        assert_eq!(decision, Decision::Fail("wrong".to_owned()));
        assert_eq!(findings[0].to_string(), "[high] a.rs:3: Off by one");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn nothing_before_the_last_line_can_make_a_pass(
            body in "(VERDICT: PASS|```|~~~|\n|é|\\{\"findings\":\\[1\\]\\}){0,12}",
            last in "[a-zé>`]{1,8}(VERDICT: PASS)?",
        ) {
            prop_assert_eq!(read(&format!("{body}\n{last}")).0, Decision::Unreadable);
        }
    }
}
