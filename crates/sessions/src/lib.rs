//! Lists and searches the sessions of every engine.
