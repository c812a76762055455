use crate::words;

words! {
    /// The background that full-screen views choose their colours for.
    Theme {
        Dark = "dark",
        Light = "light",
        /// No colour.
        Plain = "plain",
    }
}
