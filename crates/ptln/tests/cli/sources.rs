//! Boards that MCP servers serve, from a server of a few lines of shell.

use ptln_testkit::TestEnv;
use serde_json::{Value, json};

use crate::support::*;

/// Answers for a resource with the file that is named after the end of its URI.
const SERVER: &str = r#"echo "$$ $KEY ${GH_TOKEN:-none}" >"$ROOT/server"
while read -r line; do
    id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    file=$ROOT/resources/$(echo "$line" | sed -n 's|.*"uri":"[^"]*/\([^"]*\)".*|\1|p')
    answer='"error":{"code":-32002,"message":"No such resource"}'
    case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"resources":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *resources/read*) [ ! -f "$file" ] || answer="\"result\":$(cat "$file")" ;;
    esac
    [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
sleep 600"#;

pub(crate) fn catalogue(env: &TestEnv, script: &str) {
    let odoo = json!({"command": "sh", "args": ["-c", script], "env": {"KEY": "open-sesame"}, "board": true});
    let servers = json!({"servers": {"tools": {"command": "false"}, "odoo": odoo}});
    env.write(env.home().join(".partyline/mcp.json"), servers.to_string());
}

fn serve(env: &TestEnv, name: &str, resource: Value) {
    let result = json!({"contents": [{"uri": "partyline://board", "text": resource.to_string()}]});
    env.write(env.path("resources").join(name), result.to_string());
}

/// A source called `odoo`, with a second project whose one card has the id of another.
pub(crate) fn add_source(env: &TestEnv) {
    catalogue(env, SERVER);
    let columns = json!([{"key": "new", "title": "New"}, {"key": "doing", "title": "In progress"}]);
    let cards = json!([
        {
            "id": 7, "column": "new", "title": "Greet \u{1b}]0;x\u{7}visitors", "url": "https://odoo.example/7",
            "body": "Add `greeting.txt`.\n\n## Acceptance\n- `test -f greeting.txt`",
            "fields": [{"label": "Customer", "value": "Walrus Ltd"}],
        },
        {"id": 8, "column": "doing", "title": "It is slow", "url": "file:///etc/passwd", "urgent": true},
    ]);
    serve(env, "board", json!({"columns": columns, "cards": cards}));
    let card = json!({"id": 7, "column": "new", "title": "Count the stock"});
    serve(env, "board?scope=back%20office", json!({"columns": columns, "cards": [card]}));
    serve(env, "scopes", json!([{"id": "back office", "label": "Warehouse", "note": "1 open"}]));
}

fn import(env: &TestEnv, args: &[&str]) -> ptln_testkit::Finished {
    env.ptln([&["plan", "import", "--json", "--source", "odoo"], args].concat())
}

#[test]
fn cards_are_imported_from_a_server_that_gets_no_token_of_ours_and_is_then_ended() {
    let mut env = project();
    env.set_var("GH_TOKEN", "ours");
    add_source(&env);
    let all = import(&env, &["--all"]).expect_exit(0).json()["imported"].take();
    assert_eq!([&all[0]["status"], &all[0]["author"], &all[1]["status"]], ["planned", "import", "draft"]);
    assert!(!text(&all[0]["title"]).contains(char::is_control));
    let seen = env.read("server");
    let (pid, variables) = seen.trim().split_once(' ').unwrap();
    assert_eq!(variables, "open-sesame none");
    wait_for_exit(pid);

    let change = |args| import(&env, args).expect_exit(0).json()["imported"][0]["change"].take();
    assert_eq!(change(&["https://odoo.example/7"]), "unchanged");
    assert_eq!(change(&["7", "--scope", "back office"]), "imported");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let env = project();
    add_source(&env);
    let refused = |args: &[&str], cause| {
        env.ptln([&["plan", "import"], args].concat()).expect_exit(2).expect_text(cause)
    };
    refused(&["7"], "remote");
    refused(&["7", "--source", "tools"], "Choose from odoo");
    refused(&["9", "--source", "odoo"], "odoo has no card `9`");
    refused(&["7", "--source", "odoo", "--scope", "moon"], "No such resource");
    serve(&env, "board", json!({"rows": []}));
    refused(&["7", "--source", "odoo"], "missing field `cards`");
    catalogue(&env, "echo \"bad key $KEY\" >&2; exit 3");
    refused(&["7", "--source", "odoo"], "ended with code 3. bad key ***");
    catalogue(&env, "head -c 20000000 /dev/zero; sleep 600");
    refused(&["7", "--source", "odoo"], "larger than 16 MiB");
    env.write(env.home().join(".partyline/mcp.json"), "{\"servers\": ");
    refused(&["7", "--source", "odoo"], "mcp.json are not valid");
}

#[test]
fn a_silent_server_is_given_up_on() {
    let env = project();
    catalogue(&env, "echo $$ >\"$ROOT/server\"; sleep 600");
    env.ptln(["plan", "import", "7", "--source", "odoo"]).expect_exit(2).expect_text("more than 20 s");
    wait_for_exit(env.read("server").trim());
}
