//! The sessions that are open, and which of them need their person.
