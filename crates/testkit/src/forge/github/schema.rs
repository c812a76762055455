//! The part of GitHub's GraphQL schema that `gh` and we ask about.

use serde_json::{Value, json};

use super::{PAGES, check_lengths, is_status, job_url};
use crate::forge::fake::text;
use crate::forge::world::{Pull, Run, World};
use crate::forge::{Person, Protection, PullRecord, PullState, Remark, Status};

const TIME: &str = "2026-01-01T00:00:00Z";

pub(super) fn resolve(
    world: &mut World,
    parent: &Value,
    field: &str,
    arguments: &Value,
) -> Result<Option<Value>, String> {
    let pulls = || world.pulls.iter().map(|pull| pull_request(world, pull));
    let input = &arguments["input"];
    Ok(Some(match field {
        "repository" if arguments["owner"].is_string() => {
            if (text(&arguments["owner"]), text(&arguments["name"])) != ("acme".into(), "widget".into()) {
                return Err("Could not resolve to a Repository with that name.".into());
            }
            json!({
                "id": "R_1", "databaseId": 1, "name": "widget", "owner": {"login": "acme"}, "description": "",
                "hasIssuesEnabled": true, "hasWikiEnabled": false, "viewerPermission": "ADMIN", "parent": null,
                "sshUrl": super::DIALECT.remote,
                "defaultBranchRef": {"name": "main"}, "mergeCommitAllowed": world.settings["allow_merge_commit"],
                "rebaseMergeAllowed": world.settings["allow_rebase_merge"],
                "squashMergeAllowed": world.settings["allow_squash_merge"],
            })
        }
        // How `gh` learns which features the server has.
        "__type" => json!({"fields": [{"name": "isInMergeQueue"}, {"name": "isMergeQueueEnabled"}]}),
        "mergeQueue" => json!(has_queue(world, &text(&arguments["branch"])).then(|| json!({"id": "MQ_1"}))),
        "pullRequest" if parent.get(field).is_none() => pulls()
            .find(|pull| pull["number"] == arguments["number"])
            .ok_or("Could not resolve to a PullRequest with that number.")?,
        "pullRequests" => pulls()
            .filter(|pull| {
                ["headRefName", "baseRefName"]
                    .iter()
                    .all(|key| arguments[key].is_null() || arguments[key] == pull[key])
                    && arguments["states"].as_array().is_none_or(|states| states.contains(&pull["state"]))
            })
            .collect(),
        "node" => pulls()
            .flat_map(|pull| [pull["reviewThreads"].as_array().unwrap().clone(), vec![pull]].concat())
            .find(|node| node["id"] == arguments["id"])
            .unwrap_or_default(),
        "createPullRequest" => {
            let [title, body, head, base] =
                ["title", "body", "headRefName", "baseRefName"].map(|key| text(&input[key]));
            check_lengths(&title, &body)?;
            let index = world.open(PullRecord {
                title,
                body,
                head,
                base,
                draft: input["draft"] == true,
                ..PullRecord::default()
            })?;
            json!({"pullRequest": pull_request(world, &world.pulls[index])})
        }
        _ if input["pullRequestId"].is_string() => {
            let index = text(&input["pullRequestId"])["PR_".len()..].parse::<usize>().unwrap() - 1;
            change(world, index, field, input)?;
            json!({"clientMutationId": null, "pullRequest": pull_request(world, &world.pulls[index])})
        }
        _ => return Ok(None),
    }))
}

fn change(world: &mut World, index: usize, mutation: &str, input: &Value) -> Result<(), &'static str> {
    let pull = &world.pulls[index];
    let is_queued = has_queue(world, &pull.record.base);
    if input["expectedHeadOid"].as_str().is_some_and(|expected| expected != pull.tip) {
        return Err("Head branch was modified. Review and try the merge again.");
    }
    let setting = match input["mergeMethod"].as_str() {
        Some("SQUASH") => "allow_squash_merge",
        Some("REBASE") => "allow_rebase_merge",
        _ => "allow_merge_commit",
    };
    match mutation {
        "closePullRequest" => world.pulls[index].record.state = PullState::Closed,
        "disablePullRequestAutoMerge" => world.pulls[index].record.auto_merge = false,
        "markPullRequestReadyForReview" => world.pulls[index].record.draft = false,
        _ if pull.record.draft => return Err("Pull request is a draft"),
        _ if !is_queued && world.settings[setting] != true => return Err("That merge method is not allowed"),
        "mergePullRequest" => world.merge(index),
        _ if world.settings["allow_auto_merge"] != true => {
            return Err("Auto merge is not allowed for this repository");
        }
        _ if !is_queued && world.meets_protection(pull) => return Err("Pull request is in clean status"),
        "enablePullRequestAutoMerge" => world.pulls[index].record.auto_merge = true,
        _ => return Err("No such mutation"),
    }
    Ok(())
}

fn has_queue(world: &World, branch: &str) -> bool {
    branch == "main" && world.protection == Some(Protection::Queue)
}

fn pull_request(world: &World, pull: &Pull) -> Value {
    let PullRecord { number, title, body, head, base, draft, state, auto_merge } = &pull.record;
    let of_kinds = |kinds: &[Remark]| -> Vec<Value> {
        let remarks = pull.remarks.iter().enumerate().filter(|(_, (_, kind, _))| kinds.contains(kind));
        remarks.map(|(id, (who, kind, body))| remark(id, *who, *kind, body)).collect()
    };
    let threads = [(false, &[Remark::OnCode, Remark::OnCodePending][..]), (true, &[Remark::OnCodeResolved])];
    let threads = threads.map(|(resolved, kinds)| {
        json!({
            "__typename": "PullRequestReviewThread", "id": format!("PRRT_{number}_{resolved}"), "isResolved": resolved,
            "path": "feature.txt", "line": 1, "originalLine": 1, "comments": of_kinds(kinds),
        })
    });
    // Earlier runs of a check stay in the list, but a queued one turns into the next.
    let latest: Vec<_> = world.latest(&pull.tip).into_iter().map(|(id, _)| id).collect();
    let runs =
        world.runs.iter().enumerate().filter(|(id, run)| {
            run.commit == pull.tip && (run.status != Status::Pending || latest.contains(id))
        });
    let contexts: Vec<_> = runs.map(|(id, run)| context(id, run)).collect();
    let rollup = (!contexts.is_empty()).then(|| json!({"contexts": contexts}));
    let auto_merge = auto_merge.then(|| {
        json!({
            "authorEmail": null, "commitBody": null, "commitHeadline": null, "mergeMethod": "SQUASH",
            "enabledAt": TIME, "enabledBy": user("owner"),
        })
    });
    json!({
        "__typename": "PullRequest", "id": format!("PR_{number}"), "number": number, "title": title, "body": body,
        "url": format!("{PAGES}/pull/{number}"), "state": format!("{state:?}").to_uppercase(), "isDraft": draft,
        "headRefName": head, "headRefOid": pull.tip, "baseRefName": base, "isCrossRepository": pull.is_fork,
        "headRepositoryOwner": user(if pull.is_fork { "stranger" } else { "acme" }),
        "mergeCommit": pull.merge_commit.as_ref().map(|oid| json!({"oid": oid})),
        "mergeStateStatus": if world.meets_protection(pull) { "CLEAN" } else { "BLOCKED" },
        "isInMergeQueue": false, "isMergeQueueEnabled": has_queue(world, base), "autoMergeRequest": auto_merge,
        "commits": [{"commit": {"oid": pull.tip, "statusCheckRollup": rollup}}],
        "comments": of_kinds(&[Remark::Conversation]), "reviewThreads": threads,
        "reviews": of_kinds(&[Remark::ChangesRequested, Remark::Approval]),
    })
}

fn context(id: usize, run: &Run) -> Value {
    let time = format!("2026-01-01T00:{:02}:{:02}Z", id / 60, id % 60);
    let conclusion = match run.status {
        Status::Pending => None,
        Status::Passed => Some("SUCCESS"),
        Status::Failed => Some("FAILURE"),
    };
    if is_status(&run.check) {
        return json!({
            "__typename": "StatusContext", "context": run.check, "state": conclusion.unwrap_or("PENDING"),
            "targetUrl": job_url(id), "createdAt": time, "description": null,
        });
    }
    json!({
        "__typename": "CheckRun", "name": run.check, "conclusion": conclusion, "detailsUrl": job_url(id),
        "status": if conclusion.is_some() { "COMPLETED" } else { "QUEUED" },
        "startedAt": conclusion.map(|_| &time), "completedAt": conclusion.map(|_| &time),
        "checkSuite": {"workflowRun": {"workflow": {"name": "Tests"}}},
    })
}

fn remark(id: usize, who: Person, kind: Remark, body: &str) -> Value {
    let state = match kind {
        Remark::ChangesRequested => "CHANGES_REQUESTED",
        Remark::Approval => "APPROVED",
        Remark::OnCodePending => "PENDING",
        _ => "SUBMITTED",
    };
    json!({
        "id": format!("C_{id}"), "author": user(who.login()), "body": body, "state": state, "url": PAGES,
        "authorAssociation": if who == Person::Stranger { "NONE" } else { "MEMBER" },
        "createdAt": TIME, "submittedAt": TIME, "includesCreatedEdit": false, "isMinimized": false,
        "minimizedReason": null, "reactionGroups": [], "viewerDidAuthor": false, "commit": null,
    })
}

fn user(login: &str) -> Value {
    json!({"__typename": "User", "id": format!("U_{login}"), "login": login, "name": login})
}
