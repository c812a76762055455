//! Showing the user a web page.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Starts `$BROWSER`, or else the system's opener, on an http(s) `url`. It does not wait, and prints nothing.
pub fn open_in_browser(url: &str) -> io::Result<()> {
    let mut failure = io::Error::from(io::ErrorKind::NotFound);
    for argv in candidates(&std::env::var("BROWSER").unwrap_or_default(), url)? {
        let mut command = Command::new(&argv[0]);
        // A group of its own, so that our Ctrl-C does not close the browser.
        command.args(&argv[1..]).process_group(0);
        match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Ok(mut child) => return std::thread::Builder::new().spawn(move || child.wait()).map(drop),
            Err(error) => {
                let message = format!("Could not start `{}` (set BROWSER to another): {error}", argv[0]);
                failure = io::Error::new(error.kind(), message);
            }
        }
    }
    Err(failure)
}

/// By convention `browsers` is commands between colons, in which `%s` stands for the URL.
fn candidates(browsers: &str, url: &str) -> io::Result<Vec<Vec<String>>> {
    let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) || url.contains(char::is_control) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "Only http and https links are opened"));
    }
    let browsers = if browsers.trim().is_empty() { SYSTEM_OPENER } else { browsers };
    let commands = browsers.split(':').filter_map(shlex::split).filter(|words| !words.is_empty());
    let with_url = |mut words: Vec<String>| {
        // Only a whole word, since part of one may be a script.
        match words.iter().skip(1).position(|word| word == "%s") {
            Some(place) => words[place + 1] = url.to_owned(),
            None => words.push(url.to_owned()),
        }
        words
    };
    Ok(commands.map(with_url).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_is_one_argument() {
        let url = "https://example.com/a b;$(c)";
        assert_eq!(candidates("", url).unwrap(), [[SYSTEM_OPENER, url]]);
        assert_eq!(
            candidates("'my fox' %s --new:lynx", url).unwrap(),
            [vec!["my fox", url, "--new"], vec!["lynx", url]]
        );
    }

    #[test]
    fn only_web_links_are_opened() {
        for url in ["file:///etc/passwd", "javascript:alert(1)", "--help", "http://a\nb", ""] {
            assert_eq!(candidates("", url).unwrap_err().kind(), io::ErrorKind::InvalidInput);
        }
    }
}
