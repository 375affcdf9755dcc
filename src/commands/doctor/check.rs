//! One line of the report: a thing that was found, or that is missing and how to get it.

use serde::Serialize;
use std::fmt::{self, Display};
use std::path::PathBuf;

#[derive(Serialize)]
pub struct CheckList {
    pub name: String,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    /// A shell command that supplies what is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Check {
    pub fn found(name: &str, detail: impl Display) -> Check {
        Check { name: name.into(), ok: true, detail: detail.to_string(), fix: None }
    }

    pub fn lack(name: &str, detail: impl Display, fix: Option<String>) -> Check {
        Check { ok: false, fix, ..Check::found(name, detail) }
    }

    /// `loss` says what cannot be done without the file.
    pub fn file(name: &str, path: Option<PathBuf>, loss: &str, fix: String) -> Check {
        match path {
            Some(path) => Check::found(name, path.display()),
            None => Check::lack(name, format_args!("not found: {loss}"), Some(fix)),
        }
    }
}

pub fn apt_install(packages: impl Display) -> String {
    format!("sudo apt install {packages}")
}

impl Display for CheckList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.name)?;
        for (index, Check { name, ok, detail, fix }) in self.checks.iter().enumerate() {
            writeln!(f, "  {:7} {name:20} {detail}", if *ok { "ok" } else { "MISSING" })?;
            // Checks in a row that have the same fix show it once, after the last.
            let is_last = |_: &&String| self.checks.get(index + 1).is_none_or(|next| next.fix != *fix);
            fix.iter().filter(is_last).try_for_each(|fix| writeln!(f, "{:10}fix: {fix}", ""))?;
        }
        writeln!(f)
    }
}
