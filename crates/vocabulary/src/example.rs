//! A worked example of planned work, and the marks that people make on it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Author, text, words};

const MAX_VERSIONS: usize = 200;
const MAX_MARKS: usize = 200;
const MAX_BODY_CHARS: usize = 2000;
const MAX_POINTS: usize = 400;
const MAX_SELECTOR_CHARS: usize = 300;
const MAX_LINE_CHARS: usize = 160;

words! {
    #[derive(Default)]
    MarkKind {
        Scope = "scope",
        #[default]
        Behaviour = "behaviour",
        Constraint = "constraint",
        Question = "question",
    }
}

words! {
    #[derive(Default)]
    Viewport {
        Mobile = "mobile",
        Tablet = "tablet",
        #[default]
        Desktop = "desktop",
    }
}

words! {
    ShapeKind {
        Pin = "pin",
        Rect = "rect",
        Arrow = "arrow",
        Freehand = "freehand",
        Highlight = "highlight",
    }
}

/// The versions of one draft's or item's example, without their pages, and every mark on them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Example {
    /// That of its draft or item.
    pub id: String,
    /// Numbered from 1.
    pub versions: Vec<ExampleVersion>,
    pub accepted: Option<u32>,
    pub marks: Vec<Mark>,
    /// How many marks there have been, so that no number is used twice.
    pub marks_made: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExampleVersion {
    pub title: String,
    /// What changed.
    pub note: String,
    pub author: Author,
    pub created: DateTime<Utc>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub number: u32,
    /// The version that it was made on.
    pub version: u32,
    pub kind: MarkKind,
    pub body: String,
    pub anchor: Anchor,
    pub shape: Option<Shape>,
    /// The latest version when a person resolved it. Until then it carries over.
    pub resolved_in: Option<u32>,
    /// What resolved a question.
    pub answer: Option<String>,
}

/// What a mark points at. The example itself reported all of it but the viewport.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    pub selector: String,
    pub text: String,
    /// Where the element was in the page, in CSS pixels.
    pub rect: Rectangle,
    pub viewport: Viewport,
    /// Whether other elements read the same, so that its words cannot find it in a later version.
    pub repeated: bool,
    /// What an arrow points from.
    pub tail: Option<Element>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub selector: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub kind: ShapeKind,
    /// In fractions of the anchor's rectangle, so that they follow its element.
    pub points: Vec<[f64; 2]>,
}

/// What only a person may do to an example. Marks are named by their numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub enum Markup {
    Add { version: u32, kind: MarkKind, body: String, anchor: Box<Anchor>, shape: Option<Shape> },
    Edit { mark: u32, kind: MarkKind, body: String },
    Resolve { mark: u32, answer: Option<String> },
    Reopen { mark: u32 },
    Delete { mark: u32 },
    Accept { version: Option<u32> },
}

impl Example {
    pub const MAX_PAGE_BYTES: usize = 2 << 20;

    /// For a page that names a script or a stylesheet which its frame will not load.
    pub fn warning_about(page: &str) -> Option<&'static str> {
        let page = page.to_ascii_lowercase();
        let is_external = |tag: &str| {
            let mut parts = tag.split(|c: char| c.is_whitespace() || "=\"'".contains(c));
            match parts.next() {
                Some("script") => parts.any(|part| part == "src"),
                Some("link") => parts.any(|part| part == "stylesheet"),
                _ => false,
            }
        };
        let mut tags = page.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        tags.any(is_external)
            .then_some("The page links to a script or a stylesheet, which will not load; put it inline")
    }

    /// Zero until there is one.
    pub fn latest(&self) -> u32 {
        self.versions.len() as u32
    }

    /// The version that work is built from.
    pub fn agreed(&self) -> u32 {
        self.accepted.unwrap_or(self.latest())
    }

    pub fn version(&self, number: u32) -> Result<&ExampleVersion, String> {
        let found = (number as usize).checked_sub(1).and_then(|at| self.versions.get(at));
        found.ok_or_else(|| match self.latest() {
            0 => "There is no example yet".to_owned(),
            latest => format!("There is no version {number}; the latest is {latest}"),
        })
    }

    /// The marks that were made on `version` or carried over to it.
    pub fn marks_on(&self, version: u32) -> impl Iterator<Item = &Mark> + Clone {
        self.marks
            .iter()
            .filter(move |it| (it.version..=it.resolved_in.unwrap_or(u32::MAX)).contains(&version))
    }

    /// Adds a version for `page`, which the caller keeps, and gives its number. It resolves no mark.
    pub fn publish(&mut self, page: &str, version: ExampleVersion) -> Result<u32, String> {
        if page.len() > Self::MAX_PAGE_BYTES {
            return Err("The page is over 2 MiB; leave out large images and fonts".to_owned());
        }
        if !page.contains('<') || page.contains('\0') {
            return Err("The page is not HTML; give the whole of one self-contained page".to_owned());
        }
        if self.versions.len() >= MAX_VERSIONS {
            return Err(format!("An example has at most {MAX_VERSIONS} versions"));
        }
        let [title, note] = [&version.title, &version.note].map(|it| one_line(it, 2 * MAX_LINE_CHARS));
        self.versions.push(ExampleVersion { title, note, created: Utc::now(), ..version });
        Ok(self.latest())
    }

    /// On an error nothing has changed.
    pub fn apply(&mut self, markup: Markup) -> Result<(), String> {
        let latest = self.latest();
        match markup {
            Markup::Add { version, kind, body, anchor, shape } => {
                self.version(version)?;
                if self.marks.len() >= MAX_MARKS {
                    return Err(format!("An example has at most {MAX_MARKS} marks; delete some"));
                }
                shape.iter().try_for_each(Shape::check)?;
                let (body, anchor, number) = (words_of(&body)?, anchor.tidied(), self.marks_made + 1);
                self.marks.push(Mark { number, version, kind, body, anchor, shape, ..Mark::default() });
                self.marks_made = number;
            }
            Markup::Edit { mark, kind, body } => {
                let mark = self.mark(mark)?;
                if mark.resolved_in.is_some() {
                    return Err(format!("Mark {} is resolved; reopen it first", mark.number));
                }
                (mark.body, mark.kind) = (words_of(&body)?, kind);
            }
            Markup::Resolve { mark, answer } => {
                let mark = self.mark(mark)?;
                mark.answer = match (mark.kind, answer) {
                    (MarkKind::Question, Some(answer)) => Some(words_of(&answer)?),
                    (MarkKind::Question, None) => return Err("Resolve a question by answering it".to_owned()),
                    (_, Some(_)) => return Err("Only a question takes an answer".to_owned()),
                    (_, None) => None,
                };
                mark.resolved_in = Some(latest);
            }
            Markup::Reopen { mark } => {
                let mark = self.mark(mark)?;
                (mark.resolved_in, mark.answer) = (None, None);
            }
            Markup::Delete { mark } => self.marks.retain(|it| it.number != mark),
            Markup::Accept { version } => {
                version.map(|number| self.version(number)).transpose()?;
                self.accepted = version;
            }
        }
        Ok(())
    }

    fn mark(&mut self, number: u32) -> Result<&mut Mark, String> {
        let found = self.marks.iter_mut().find(|mark| mark.number == number);
        found.ok_or_else(|| format!("There is no mark {number}"))
    }
}

impl Mark {
    /// Whether it keeps its work from being filed or started.
    pub fn blocks(&self) -> bool {
        self.kind == MarkKind::Question && self.resolved_in.is_none()
    }

    /// Whether its work is held to it.
    pub fn binds(&self) -> bool {
        if self.kind == MarkKind::Question { self.answer.is_some() } else { self.resolved_in.is_none() }
    }
}

/// Its words, and then what it points at.
impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            number, version, kind, body, anchor: Anchor { selector, text, viewport, tail, .. }, ..
        } = self;
        f.write_str(body)?;
        self.answer.iter().try_for_each(|answer| write!(f, " → {answer}"))?;
        write!(f, " ({kind} mark {number} on version {version} of the example, at {viewport} width")?;
        self.shape.iter().try_for_each(|shape| write!(f, "; {}", shape.kind))?;
        if let Some(tail) = tail {
            write_element(f, "from", &tail.selector, &tail.text)?;
        }
        write_element(f, if tail.is_some() { "to" } else { "at" }, selector, text)?;
        f.write_str(")")
    }
}

fn write_element(
    f: &mut std::fmt::Formatter<'_>,
    lead: &str,
    selector: &str,
    text: &str,
) -> std::fmt::Result {
    if !selector.is_empty() {
        write!(f, " {lead} the element {selector:?}")?;
    }
    if !text.is_empty() {
        write!(f, " that reads {text:?}")?;
    }
    Ok(())
}

impl Anchor {
    /// What an example reports reaches prompts, so there is little of it and it is on one line.
    fn tidied(self) -> Self {
        let tidy = |Element { selector, text }| Element {
            selector: one_line(&selector, MAX_SELECTOR_CHARS),
            text: one_line(&text, MAX_LINE_CHARS),
        };
        let Element { selector, text } = tidy(Element { selector: self.selector, text: self.text });
        Self { selector, text, tail: self.tail.map(tidy), ..self }
    }
}

impl Shape {
    fn check(&self) -> Result<(), String> {
        let counts = match self.kind {
            ShapeKind::Pin => 1..=1,
            ShapeKind::Rect | ShapeKind::Arrow | ShapeKind::Highlight => 2..=2,
            ShapeKind::Freehand => 2..=MAX_POINTS,
        };
        match counts.contains(&self.points.len()) {
            true => Ok(()),
            false => Err(format!("No {} has {}", self.kind, text::count(self.points.len(), "point"))),
        }
    }
}

fn one_line(text: &str, max_chars: usize) -> String {
    text::headline(&text.split_whitespace().take(max_chars).collect::<Vec<_>>().join(" "), max_chars)
}

fn words_of(written: &str) -> Result<String, String> {
    let words = text::normalise(written).trim().to_owned();
    match words.chars().count() {
        1..=MAX_BODY_CHARS => Ok(words),
        _ => Err(format!("A comment or an answer has from 1 to {MAX_BODY_CHARS} characters")),
    }
}
