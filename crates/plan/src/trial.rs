//! The gate's last step: seeing each command fail, or pass, on the base for the right reason.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ptln_gate::{Attempt, Check, Exit};
use ptln_line::{Observer, Rehearsal};
use ptln_vocabulary::{Criterion, Direction, Item};
use regex::Regex;

use crate::{Assessment, Error, Lack, Planner, Requirement};

/// How dash and bash say that there is no such program, wherever in a script it comes.
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    let said =
        r"(?m)^\S*sh: (?:line )?(?:\d+: )?(\S+): (?:(?:command )?not found|No such file or directory)$";
    Regex::new(said).expect("it is tested")
});

static SYNTAX_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mi)^(?:\S*/)?sh: (?:-c: )?(?:line )?\d+: syntax error").expect("it is tested")
});

impl Planner {
    pub(crate) async fn try_commands(
        &self,
        found: &mut Assessment,
        base: &Rehearsal,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let (mut runnable, mut seen) = (Vec::new(), HashSet::new());
        for item in &mut found.items {
            item.unproven.clear();
            for (criterion, command) in item.criteria.iter().filter_map(|it| Some((it, it.command.clone()?)))
            {
                let is_new = seen.insert(command.clone());
                if self.may_run(&command, base) {
                    runnable.extend(is_new.then(|| criterion.clone()));
                } else {
                    found.unproven.extend(is_new.then(|| command.clone()));
                    item.unproven.push(command);
                }
            }
        }
        if runnable.is_empty() {
            return Ok(());
        }
        let checks = Check::of_criteria(&runnable);
        match base.try_out(&checks, observer).await? {
            Ok(outcomes) => {
                let attempts =
                    checks.iter().zip(&outcomes).map(|(check, it)| (check.command.as_str(), &it.last));
                weigh(found, &attempts.collect());
            }
            Err(failure) => {
                let message = format!("no command could be tried, as the set-up script {failure}");
                found.lacks.push(Lack::new(Requirement::Trial, None, message));
            }
        }
        Ok(())
    }
}

fn weigh(found: &mut Assessment, attempts: &HashMap<&str, &Attempt>) {
    let mut proving: HashSet<&str> = HashSet::new();
    for item in &found.items {
        for (criterion, command) in item.criteria.iter().filter_map(|it| Some((it, it.command.as_deref()?))) {
            let Some(attempt) = attempts.get(command) else { continue };
            // The base has yet to get what the task stands on, and the command is tried again once it has.
            let awaits_others = criterion.direction == Direction::Guard
                && attempt.exit == Exit::Failed
                && (!item.after.is_empty() || proving.contains(command));
            match fault(criterion, attempt, &found.items) {
                Some(_) if criterion.collective && attempt.exit == Exit::Passed => {}
                Some(_) if awaits_others => found.warnings.push(format!(
                    "The guard `{command}` fails on the base, so the tasks before it must make it pass"
                )),
                Some(fault) => found.lacks.push(Lack::new(Requirement::Trial, Some(item), fault)),
                None if criterion.direction == Direction::Acceptance && proving.contains(command) => {
                    let warning = "is the acceptance check of several items, but can only prove the first";
                    found.warnings.extend(item.is_planned().then(|| format!("`{command}` {warning}")));
                }
                None => {}
            }
        }
        let own =
            item.criteria.iter().filter(|it| it.direction == Direction::Acceptance && item.is_planned());
        proving.extend(own.filter_map(|criterion| criterion.command.as_deref()));
    }
}

/// Why a command's failure or success on the base shows nothing about the work, if it does not.
fn fault(criterion: &Criterion, attempt: &Attempt, plan: &[Item]) -> Option<String> {
    let check = Check::of_criteria([criterion]).pop()?;
    let is_planned = |name: &&str| {
        let name = name.trim_start_matches("./");
        let names =
            |item: &Item| crate::target::of(item).iter().any(|it| it.trim_start_matches("./") == name);
        attempt.exit != Exit::Unrunnable && plan.iter().any(names)
    };
    let mut missing = NOT_FOUND.captures_iter(&attempt.detail).filter_map(|said| Some(said.get(1)?.as_str()));
    let is_red = matches!(attempt.exit, Exit::Failed | Exit::Unrunnable);
    let reason = match missing.find(|name| !is_planned(name)) {
        Some(name) if is_red => {
            format!("`{name}`: command not found. Install it, or name it as a target to be made")
        }
        _ if is_red && SYNTAX_ERROR.is_match(&attempt.detail) => {
            format!("the shell cannot read it. It {}", attempt.detail)
        }
        _ => return ptln_gate::fault_on_base(&check, attempt),
    };
    Some(format!("the {} command `{}` cannot be run, whatever is built: {reason}", check.kind, check.command))
}
