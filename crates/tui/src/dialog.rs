//! Asking one thing, or showing one text, until the user is done with it. `None` means that they cancelled.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use crate::field::Field;
use crate::screen::{Input, Interruption, Screen};
use crate::style::{ACCENT, BOLD, DIM, PLAIN, SELECTED, hints};
use crate::text::{cell, clip, lines};

const WIDTH: u16 = 72;
/// Its border and padding.
const FRAME: u16 = 4;

pub struct Choice {
    pub name: String,
    pub detail: String,
}

impl Choice {
    pub fn new(name: impl ToString, detail: impl ToString) -> Self {
        Self { name: name.to_string(), detail: detail.to_string() }
    }
}

impl Screen {
    pub async fn choose(&mut self, title: &str, choices: &[Choice]) -> Result<Option<usize>, Interruption> {
        let (mut at, mut shown, mut first) = (0_usize, Rect::default(), 0);
        let name_width = choices.iter().map(|it| it.name.width()).max().unwrap_or(0).min(44);
        loop {
            let backdrop = self.backdrop.clone();
            self.draw_passing(|frame| {
                shown =
                    open_box(frame, &backdrop, title, choices.len(), &[("↵", "choose"), ("esc", "cancel")]);
                first = (at + 1).saturating_sub(shown.height.into());
                let rows = choices.iter().enumerate().skip(first).take(shown.height.into()).map(
                    |(index, choice)| {
                        let (pointer, style) = if index == at { ("❯", SELECTED) } else { (" ", PLAIN) };
                        let number = if index < 9 { (index + 1).to_string() } else { " ".to_owned() };
                        Line::from(vec![
                            Span::styled(pointer, style),
                            Span::styled(format!(" {number} "), DIM),
                            Span::styled(cell(&choice.name, name_width), style),
                            Span::styled(
                                format!(
                                    "  {}",
                                    clip(
                                        &choice.detail,
                                        usize::from(shown.width).saturating_sub(name_width + 6)
                                    )
                                ),
                                DIM,
                            ),
                        ])
                    },
                );
                frame.render_widget(Paragraph::new(rows.collect::<Vec<_>>()), shown);
            })?;
            let input = self.input().await?;
            let chosen = match input {
                _ if input.is_cancel() || input == Input::Key(KeyCode::Char('q')) => return Ok(None),
                Input::Key(KeyCode::Enter) => Some(at),
                Input::Key(KeyCode::Char(digit @ '1'..='9')) => Some(digit as usize - '1' as usize),
                Input::Click { column, row } if shown.contains((column, row).into()) => {
                    Some(first + usize::from(row - shown.y))
                }
                _ => None,
            };
            if let Some(chosen) = chosen.filter(|&chosen| chosen < choices.len()) {
                return Ok(Some(chosen));
            }
            at = input.moves(at, choices.len().saturating_sub(1), 10).unwrap_or(at);
        }
    }

    /// A line of text, trimmed.
    pub async fn ask(
        &mut self,
        title: &str,
        about: &str,
        initial: &str,
    ) -> Result<Option<String>, Interruption> {
        let mut field = Field::new(initial);
        loop {
            let backdrop = self.backdrop.clone();
            self.draw_passing(|frame| {
                let about = lines(about, text_width(frame), DIM);
                let area =
                    open_box(frame, &backdrop, title, about.len() + 2, &[("↵", "done"), ("esc", "cancel")]);
                let [above, line] =
                    Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
                let [pointer, line] =
                    Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(line);
                frame.render_widget(Paragraph::new(about), above);
                frame.render_widget(Span::styled("❯", ACCENT), pointer);
                field.draw(frame, line);
            })?;
            match self.input().await? {
                input if input.is_cancel() => return Ok(None),
                Input::Key(KeyCode::Enter) => return Ok(Some(field.text().trim().to_owned())),
                input => drop(field.edit(&input)),
            }
        }
    }

    /// Shows a few lines until a key is pressed.
    pub async fn tell(&mut self, title: &str, message: &str) -> Result<(), Interruption> {
        loop {
            let backdrop = self.backdrop.clone();
            self.draw_passing(|frame| {
                let message = lines(message, text_width(frame), PLAIN);
                let area = open_box(frame, &backdrop, title, message.len(), &[("esc", "close")]);
                frame.render_widget(Paragraph::new(message), area);
            })?;
            if self.input().await? != Input::Resize {
                return Ok(());
            }
        }
    }

    /// Only `y` agrees, and only once all of `message` has been in sight.
    pub(crate) async fn confirm(&mut self, title: &str, message: &str) -> Result<bool, Interruption> {
        let (mut top, mut last, mut page, mut is_read) = (0, 0, 1, false);
        loop {
            let backdrop = self.backdrop.clone();
            self.draw_passing(|frame| {
                let message = lines(message, text_width(frame), PLAIN);
                page = message.len().min(frame.area().height.saturating_sub(FRAME).min(200).into());
                last = message.len() - page;
                top = top.min(last);
                is_read |= top == last;
                let keys = [if is_read { ("y", "yes") } else { ("↓", "read on") }, ("n", "no")];
                let area = open_box(frame, &backdrop, title, message.len(), &keys);
                frame.render_widget(Paragraph::new(message[top..].to_vec()), area);
            })?;
            match self.input().await? {
                Input::Key(KeyCode::Char('y' | 'Y')) if is_read => return Ok(true),
                input if input.is_back() || input == Input::Key(KeyCode::Char('n')) => return Ok(false),
                Input::Key(KeyCode::Char(' ')) => top += page,
                input => top = input.moves(top, last, page).unwrap_or(top),
            }
        }
    }

    /// Shows a long text on the whole screen.
    pub async fn read(&mut self, title: &str, text: &str) -> Result<(), Interruption> {
        self.page(title, |width| (lines(text, width, PLAIN), 0)).await
    }

    /// `lay_out` gives the lines for a width, and the one to start at.
    pub(crate) async fn page(
        &mut self,
        title: &str,
        lay_out: impl Fn(usize) -> (Vec<Line<'static>>, usize),
    ) -> Result<(), Interruption> {
        let (mut content, mut width, mut top, mut height) = (Vec::new(), None, 0, 1);
        loop {
            self.draw_passing(|frame| {
                let area = frame.area();
                if width.replace(area.width) != Some(area.width) {
                    (content, top) = lay_out(area.width.saturating_sub(2).into());
                }
                height = page_height(frame);
                top = top.min(content.len().saturating_sub(height));
                let end = content.len().min(top + height);
                let keys = [("↑↓", "scroll"), ("space", "page"), ("g G", "start, end"), ("esc", "back")];
                let body =
                    page_frame(frame, title, &format!("{end}/{}", content.len()), hints(&keys, area.width));
                let text = Paragraph::new(content[top..end].to_vec());
                frame.render_widget(text.block(Block::new().padding(Padding::horizontal(1))), body);
            })?;
            match self.input().await? {
                input if input.is_back() || input == Input::Key(KeyCode::Enter) => return Ok(()),
                Input::Key(KeyCode::Char(' ')) => top += height,
                input => top = input.moves(top, content.len(), height).unwrap_or(top),
            }
        }
    }
}

pub(crate) fn page_height(frame: &Frame<'_>) -> usize {
    frame.area().height.saturating_sub(3).into()
}

/// Draws the head and the foot of a page that has the whole screen, and gives the room between them.
pub(crate) fn page_frame(frame: &mut Frame<'_>, title: &str, position: &str, keys: Line<'_>) -> Rect {
    let [head, body, foot] =
        Layout::vertical([Constraint::Length(2), Constraint::Fill(1), Constraint::Length(1)])
            .areas(frame.area());
    let title = clip(title, usize::from(head.width).saturating_sub(position.width() + 3));
    frame.render_widget(Line::from(Span::styled(format!(" {title}"), BOLD)), head);
    frame.render_widget(Line::from(Span::styled(format!("{position} "), DIM)).right_aligned(), head);
    frame.render_widget(keys, foot);
    body
}

pub(crate) fn text_width(frame: &Frame<'_>) -> usize {
    frame.area().width.min(WIDTH).saturating_sub(FRAME).into()
}

/// Draws a box in the middle of a faded `backdrop`, and gives its inside.
pub(crate) fn open_box(
    frame: &mut Frame<'_>,
    backdrop: &Buffer,
    title: &str,
    rows: usize,
    keys: &[(&'static str, &'static str)],
) -> Rect {
    let screen = frame.area();
    if backdrop.area == screen {
        frame.buffer_mut().merge(backdrop);
        frame.buffer_mut().set_style(screen, DIM.not_bold());
    }
    let area = screen.centered(Constraint::Length(WIDTH), Constraint::Length(rows.min(200) as u16 + FRAME));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(ACCENT)
        .padding(Padding::uniform(1))
        .title(Span::styled(format!(" {} ", clip(title, text_width(frame))), BOLD))
        .title_bottom(hints(keys, area.width).right_aligned());
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);
    block.inner(area)
}
