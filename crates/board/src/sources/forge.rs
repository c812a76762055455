//! The repository's own issues, as a board.

use ptln_forge::{Forge, Issue};
use ptln_line::Error;
use ptln_vocabulary::text::{headline, is_web_link};

use super::listing::{line, prose};
use super::{Listing, SourceCard, SourceColumn};

pub(super) async fn read(forge: &Forge) -> Result<Listing, Error> {
    let (taken, free) = forge.open_issues().await?.into_iter().partition(|issue| issue.is_assigned);
    let column = |(title, issues): (&str, Vec<_>)| SourceColumn {
        title: title.to_owned(),
        cards: issues.into_iter().map(|issue| card(forge, issue)).collect(),
    };
    Ok(Listing { columns: [("Open", free), ("Assigned", taken)].map(column).into(), scope: None })
}

/// By `12`, `#12` or its link.
pub(super) async fn find(forge: &Forge, name: &str) -> Result<SourceCard, Error> {
    let missing = || {
        let message = format!("`{}` is not an issue of {}", headline(name, 100), forge.repository());
        Error::refused(message, "Give the number or link of one; a pull request is not an issue")
    };
    let issue = forge.issue(number_in(name, forge.repository()).ok_or_else(missing)?).await?;
    Ok(card(forge, issue.ok_or_else(missing)?))
}

fn number_in(name: &str, repository: &str) -> Option<u64> {
    if !is_web_link(name) {
        return name.trim_start_matches('#').parse().ok();
    }
    let link = name.split(['#', '?']).next()?.to_lowercase();
    let rest = link.split_once("://")?.1.strip_prefix(repository)?;
    let number =
        ["/issues/", "/-/issues/", "/-/work_items/"].iter().find_map(|part| rest.strip_prefix(part))?;
    number.trim_end_matches('/').parse().ok()
}

fn card(forge: &Forge, issue: Issue) -> SourceCard {
    let labels: Vec<_> = issue.labels.iter().map(|label| line(label)).collect();
    SourceCard {
        id: format!("#{}", issue.number),
        title: line(&issue.title),
        subtitle: labels.join(", "),
        url: Some(issue.url).filter(|url| is_web_link(url)),
        state: if issue.is_open { "" } else { "closed" }.to_owned(),
        labels,
        body: prose(&issue.body),
        origin: (forge.provider().to_string(), format!("{}#{}", forge.repository(), issue.number)),
        ..SourceCard::default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_link_into_this_repository_gives_a_number() {
        for (name, number) in [
            ("#12", Some(12)),
            ("https://GitHub.com/Acme/widget/issues/12/#issuecomment-3", Some(12)),
            ("https://github.com/acme/widget-two/issues/12", None),
            ("https://github.com/acme/widget/pull/12", None),
            ("https://gitea.com/acme/widget/issues/12", None),
        ] {
            assert_eq!(super::number_in(name, "github.com/acme/widget"), number, "{name}");
        }
    }
}
