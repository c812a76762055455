//! Full-screen views.
