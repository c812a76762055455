use ptln_gate::{Check, Outcome, Purpose, Rig, Trial};
use ptln_vocabulary::text;

use crate::doctor::{Examination, Ready};
use crate::rig::GateRig;
use crate::{Diagnosis, Error, Line, Observer, Order};

const TASKS_LISTED: usize = 30;

impl Line {
    /// Tries all that `order` needs short of a model: logins, set-up and the checks on the base.
    pub async fn dry_run(&self, order: Order, observer: Observer<'_>) -> Result<Vec<Diagnosis>, Error> {
        self.hub.actor().require_person()?;
        order.validate()?;
        let mut exam = Examination::default();
        let listed = order
            .tasks
            .iter()
            .zip(1..=TASKS_LISTED)
            .map(|(task, n)| format!("\n{n}. {}", text::headline(task, 80)));
        exam.pass("worklist", text::count(order.tasks.len(), "task") + &listed.collect::<String>());
        let ready = exam
            .all(&self.home, &order.dir, order.base.as_deref(), order.options.clone(), &order.check_policies)
            .await;
        exam.slow_checks().await;
        if let Some(ready) = ready {
            if let Err(error) = order.check_branches(&ready).await {
                exam.fail("branch", error);
            }
            match self.memory_for(&ready.repo, &order).brief(order.tasks.first().map(String::as_str), &[]) {
                Ok(brief) if brief.text.is_empty() && order.thread.is_none() => {}
                Ok(brief) => {
                    let facts = text::count(brief.facts.len(), "fact");
                    exam.pass("memory", format!("{facts} of {} in the first task's brief", brief.thread))
                }
                Err(error) => exam.fail("memory", error.into()),
            }
            if let Err(error) = self.rehearse(&order, ready, &mut exam, observer).await {
                exam.fail("worktree", error);
            }
        }
        Ok(exam.diagnoses)
    }

    async fn rehearse(
        &self,
        order: &Order,
        ready: Ready,
        exam: &mut Examination,
        observer: Observer<'_>,
    ) -> Result<(), Error> {
        let rehearsal = self.rehearsal_on(ready, observer)?;
        let (base, rules, desk) = (rehearsal.commit(), rehearsal.rules(), rehearsal.log_dir());

        // A task that builds on another is proven on that one's commit, which there is none of yet.
        let stacks = |index: u32| {
            (order.chain.is_some() && index > 1)
                || !crate::worklist::prerequisites(&order.tasks[index as usize - 1]).is_empty()
        };
        let criteria = Check::of_criteria(order.criteria.iter().filter(|it| !it.task.is_some_and(stacks)));
        let try_all = async |rig: &mut GateRig<'_>| {
            rig.afresh = true;
            let ran = rig.run(Trial::new(Purpose::Base, base, &rules.checks)).await?;
            let fault = match criteria.is_empty() || ran.is_err() {
                true => None,
                false => Some(ptln_gate::fault_in_criteria(&criteria, base, rig).await?),
            };
            Ok((ran, fault))
        };
        let (ran, fault) = rehearsal.with_rig(observer, try_all).await?;

        let fix =
            format!("Mend it, unless that is what the tasks are for. The logs are in {}", desk.display());
        let red = |detail: &str| Error::refused(format!("On the base, it {detail}"), &fix);
        match &ran {
            Err(failure) => exam.fail("setup", red(failure)),
            Ok(_) if rules.setup.is_some() => exam.pass("setup", "succeeds on the base".to_owned()),
            Ok(_) => {}
        }
        for (check, outcome @ Outcome { last, .. }) in rules.checks.iter().zip(ran.iter().flatten()) {
            let name = format!("check {}", check.name);
            let tests = Some(last.results.counts().passed)
                .filter(|&n| n > 0)
                .map(|n| format!(", with {}", text::count(n, "test")));
            match outcome.passed() {
                true => exam.pass(&name, format!("passes on the base{}", tests.unwrap_or_default())),
                false if check.advisory || last.is_explained() => {
                    exam.warn(&name, Some(red(&last.detail).to_string()), Some(&fix))
                }
                false => exam.fail(&name, red(&last.detail)),
            }
        }
        match fault {
            Some(Some(fault)) => exam.fail("criteria", Error::refused(fault, "Mend the acceptance file")),
            Some(None) => exam.pass("criteria", "can tell the change from the base".to_owned()),
            None => {}
        }
        Ok(())
    }
}
