//! How text is drawn, read from and written as SGR sequences.

use crate::put;
use crate::token::number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colour {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub foreground: Colour,
    pub background: Colour,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
    pub inverse: bool,
}

impl Style {
    /// Follows the parameters of one SGR sequence.
    pub(crate) fn apply(&mut self, parameters: &[u8]) {
        let mut parameters = parameters.split(|&byte| byte == b';');
        while let Some(parameter) = parameters.next() {
            let mut parts = parameter.split(|&byte| byte == b':').map(number);
            match parts.next().unwrap_or(0) {
                0 => *self = Self::default(),
                1 => (self.bold, self.dim) = (true, false),
                2 => (self.bold, self.dim) = (false, true),
                3 => self.italic = true,
                4 | 21 => self.underline = parts.next() != Some(0),
                7 => self.inverse = true,
                22 => (self.bold, self.dim) = (false, false),
                23 => self.italic = false,
                24 => self.underline = false,
                27 => self.inverse = false,
                code @ 30..=37 => self.foreground = Colour::Indexed(code as u8 - 30),
                code @ 40..=47 => self.background = Colour::Indexed(code as u8 - 40),
                code @ 90..=97 => self.foreground = Colour::Indexed(code as u8 - 82),
                code @ 100..=107 => self.background = Colour::Indexed(code as u8 - 92),
                39 => self.foreground = Colour::Default,
                49 => self.background = Colour::Default,
                code @ (38 | 48 | 58) => {
                    let colour = match parts.clone().count() {
                        0 => Colour::read(parameters.by_ref().map(number)),
                        // `38:2:<colour space>:r:g:b`
                        5.. => Colour::read(parts.clone().take(1).chain(parts.skip(2))),
                        _ => Colour::read(parts),
                    };
                    match (code, colour) {
                        (38, Some(colour)) => self.foreground = colour,
                        (48, Some(colour)) => self.background = colour,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// One sequence that gives this style whatever came before.
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        out.extend(b"\x1b[0");
        let flags = [
            (self.bold, b'1'),
            (self.dim, b'2'),
            (self.italic, b'3'),
            (self.underline, b'4'),
            (self.inverse, b'7'),
        ];
        flags.iter().filter(|(is_set, _)| *is_set).for_each(|&(_, code)| out.extend([b';', code]));
        self.foreground.write(30, out);
        self.background.write(40, out);
        out.push(b'm');
    }

    pub(crate) fn change_to(&mut self, wanted: Self, out: &mut Vec<u8>) {
        if std::mem::replace(self, wanted) != wanted {
            wanted.write(out);
        }
    }

    /// For a terminal that has only 256 colours.
    pub(crate) fn indexed(self) -> Self {
        Self { foreground: self.foreground.indexed(), background: self.background.indexed(), ..self }
    }

    /// What is left of it in an erased cell.
    pub(crate) fn erased(self) -> Self {
        Self { background: self.background, ..Self::default() }
    }
}

impl Colour {
    /// The nearest of xterm's greys, or else of its cube, whose levels are 0, 95, 135 and so on.
    fn indexed(self) -> Self {
        let Self::Rgb(red, green, blue) = self else { return self };
        let (darkest, lightest) = (red.min(green).min(blue), red.max(green).max(blue));
        if lightest - darkest < 16 && (4..243).contains(&green) {
            return Self::Indexed(232 + (green - 3) / 10);
        }
        let level = |channel: u8| if channel < 48 { 0 } else { ((channel - 35) / 40).max(1) };
        Self::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue))
    }

    fn read(mut numbers: impl Iterator<Item = u32>) -> Option<Self> {
        let mut next = || u8::try_from(numbers.next()?).ok();
        match next()? {
            2 => Some(Self::Rgb(next()?, next()?, next()?)),
            5 => Some(Self::Indexed(next()?)),
            _ => None,
        }
    }

    fn write(self, base: u8, out: &mut Vec<u8>) {
        match self {
            Self::Default => {}
            Self::Indexed(index @ 0..8) => put(out, format_args!(";{}", base + index)),
            Self::Indexed(index @ 8..16) => put(out, format_args!(";{}", base + 52 + index)),
            Self::Indexed(index) => put(out, format_args!(";{};5;{index}", base + 8)),
            Self::Rgb(red, green, blue) => put(out, format_args!(";{};2;{red};{green};{blue}", base + 8)),
        }
    }
}

impl From<vt100::Color> for Colour {
    fn from(colour: vt100::Color) -> Self {
        match colour {
            vt100::Color::Default => Self::Default,
            vt100::Color::Idx(index) => Self::Indexed(index),
            vt100::Color::Rgb(red, green, blue) => Self::Rgb(red, green, blue),
        }
    }
}
