//! A program's screen, and the user's terminal.
