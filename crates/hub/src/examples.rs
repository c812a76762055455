//! Operations on worked examples. One is kept by its draft's id, which filing gives to an item.

use std::path::PathBuf;

use ptln_store::ItemFilter;
use ptln_vocabulary::{Example, ExampleVersion, Item, Markup};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Operation, Rule};

/// Adds the next version of a draft's or an item's example.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PublishExample {
    pub id: String,
    pub page: String,
    pub version: ExampleVersion,
}

impl Operation for PublishExample {
    const NAME: &str = "example.publish";
    const RULE: Rule = Rule::Person;
    type Reply = Example;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        subject(cx, &self.id).await?;
        let mut example = example(cx, &self.id).await?;
        let number = example.publish(&self.page, self.version).map_err(Error::Conflict)?;
        cx.transaction.put_example_page(&self.id, number, self.page).await?;
        cx.transaction.put_example(&example).await?;
        let message = format!("version {number} of its example was published");
        cx.announce(&self.id, None, Some(message)).await.map(|()| example)
    }
}

/// Makes, changes or resolves a mark, or accepts a version. No tool of an agent's leads here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MarkExample {
    pub id: String,
    pub markup: Markup,
}

impl Operation for MarkExample {
    const NAME: &str = "example.mark";
    const RULE: Rule = Rule::Person;
    type Reply = ();

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let mut example = example(cx, &self.id).await?;
        example.version(1).map_err(Error::Conflict)?;
        example.apply(self.markup).map_err(Error::Conflict)?;
        cx.transaction.put_example(&example).await?;
        cx.announce(&self.id, None, None).await
    }
}

/// The draft or item that an example is of.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Subject {
    pub title: String,
    pub repo: PathBuf,
    /// Whether all of it has been promoted, so that a new mark reaches no builder.
    pub promoted: bool,
}

/// A draft or item with its example, which may have no version yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetExample {
    pub id: String,
}

impl Operation for GetExample {
    const NAME: &str = "example.get";
    const RULE: Rule = Rule::Anyone;
    type Reply = (Subject, Example);

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok((subject(cx, &self.id).await?, example(cx, &self.id).await?))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetExamplePage {
    pub id: String,
    pub version: u32,
}

impl Operation for GetExamplePage {
    const NAME: &str = "example.page";
    const RULE: Rule = Rule::Anyone;
    type Reply = String;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        let page = cx.transaction.example_page(&self.id, self.version).await?;
        page.ok_or_else(|| Error::Conflict(format!("The example has no version {}", self.version)))
    }
}

/// The examples of those of `ids` that have one, or else every example, the newest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListExamples {
    pub ids: Option<Vec<String>>,
}

impl Operation for ListExamples {
    const NAME: &str = "example.list";
    const RULE: Rule = Rule::Anyone;
    type Reply = Vec<Example>;

    async fn apply(self, cx: &Context) -> Result<Self::Reply, Error> {
        Ok(match self.ids {
            Some(ids) => cx.transaction.examples(&ids).await?,
            None => cx.transaction.all_examples().await?,
        })
    }
}

async fn example(cx: &Context, id: &str) -> Result<Example, Error> {
    let stored = cx.transaction.examples(&[id.to_owned()]).await?.pop();
    Ok(stored.unwrap_or_else(|| Example { id: id.to_owned(), ..Example::default() }))
}

async fn subject(cx: &Context, id: &str) -> Result<Subject, Error> {
    if let Some(draft) = cx.transaction.draft(id).await? {
        return Ok(Subject { title: draft.title().to_owned(), repo: draft.repo, promoted: false });
    }
    let item = cx.item(id).await?;
    let filter = ItemFilter { root: Some(item.root.clone()), ..ItemFilter::default() };
    let promoted = !item.with_parts(&cx.transaction.items(filter).await?).into_iter().any(Item::is_planned);
    Ok(Subject { title: item.title, repo: item.repo, promoted })
}
