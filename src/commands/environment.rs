//! The settings with which a compiler finds offlink: `offlink env` prints them, and `offlink run` applies them.

use super::shim;
use crate::report::{diagnostics, print};
use crate::{launcher, session};
use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct EnvArguments {
    /// The language to print them in
    #[arg(long, value_enum, default_value = "sh")]
    shell: ShellSyntax,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ShellSyntax {
    /// sh, bash and zsh
    Sh,
    /// csh and tcsh
    Csh,
    /// fish
    Fish,
    /// A Tcl module file
    Tcl,
    /// An Lmod module file
    Lua,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

/// A variable that holds a list of folders, the folder to add, and the end at which to add it.
type Addition = (&'static str, PathBuf, End);

/// clang's folder of symbolic links, if a list of folders can hold its path.
pub fn shim_folder() -> Result<PathBuf> {
    let folder = shim::shim_dir(false)?;
    ensure!(
        !folder.as_os_str().as_bytes().contains(&b':'),
        "{} holds a colon, which COMPILER_PATH cannot: set XDG_CACHE_HOME to another folder",
        folder.display()
    );
    Ok(folder)
}

/// clang looks for its wrapper on `COMPILER_PATH`, and for the device runtime on `LIBRARY_PATH`.
fn additions(shims: &Path) -> Result<Vec<Addition>> {
    let mut additions = vec![("COMPILER_PATH", shims.into(), End::Front), ("LIBRARY_PATH", shims.into(), End::Back)];
    if launcher::is_on()? {
        additions.push(("PATH", launcher::scripts::folder_in(shims.parent().unwrap_or(shims))?, End::Front));
    }
    Ok(additions)
}

/// The variables' present values, with the additions made.
pub fn variables(shims: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let value = |(variable, folder, end): Addition| {
        // An empty entry would name the current folder.
        let old = env::var_os(variable).filter(|list| !list.is_empty());
        let old = old.or_else(|| (variable == "PATH").then(|| launcher::on_path::DEFAULT_PATH.into()));
        let mut folders: Vec<_> = old.iter().flat_map(env::split_paths).filter(|other| *other != folder).collect();
        folders.insert(if end == End::Front { 0 } else { folders.len() }, folder);
        Ok((variable, env::join_paths(folders)?))
    };
    additions(shims)?.into_iter().map(value).collect()
}

pub fn run(arguments: &EnvArguments) -> Result<()> {
    let statement = |(variable, folder, end): Addition| {
        let text = folder.to_str().filter(|text| !text.contains(char::is_control)).with_context(|| {
            let folder = folder.display();
            format!("{folder} is not plain UTF-8 text: use offlink run, or set XDG_CACHE_HOME to another folder")
        })?;
        Ok(arguments.shell.addition(variable, &arguments.shell.quote(text), end) + "\n")
    };
    print(additions(&shim_folder()?)?.into_iter().map(statement).collect::<Result<String>>()?)?;
    // Only on a terminal, since scripts and module systems take any text on standard error for a failure.
    if launcher::is_on()? && io::stderr().is_terminal() {
        diagnostics::note(format_args!(
            "clang and flang will leave OpenMP code for NVIDIA as bitcode, and get -nogpulib where they lack \
             ROCm's libraries ({}=off turns that off)",
            launcher::SWITCH
        ));
    }
    Ok(())
}

impl ShellSyntax {
    fn quote(self, text: &str) -> String {
        let escaped = |special: &str| {
            let escape = |c| special.contains(c).then_some('\\').into_iter().chain([c]);
            text.chars().flat_map(escape).collect::<String>()
        };
        match self {
            ShellSyntax::Sh => session::quote(text),
            ShellSyntax::Csh => format!("'{}'", text.replace('\'', r"'\''").replace('!', r"'\!'")),
            ShellSyntax::Fish | ShellSyntax::Lua => format!("'{}'", escaped(r"\'")),
            ShellSyntax::Tcl => format!("\"{}\"", escaped("\\\"$[]{}")),
        }
    }

    /// A statement that adds the folder to whatever the variable holds when the statement is run.
    fn addition(self, name: &str, folder: &str, end: End) -> String {
        let verb = if end == End::Front { "prepend" } else { "append" };
        let around = |before: String, after: String| match end {
            End::Front => format!("{folder}{after}"),
            End::Back => format!("{before}{folder}"),
        };
        match self {
            ShellSyntax::Sh => {
                let value = around(format!("\"${{{name}:+${name}:}}\""), format!("\"${{{name}:+:${name}}}\""));
                format!("export {name}={value};")
            }
            // csh expands a whole line before it runs any of it, so a test for an unset variable would come too late.
            ShellSyntax::Csh => {
                let old = |edit| format!("\"`printenv {name} | sed '/./{edit}'`\"");
                format!("setenv {name} {};", around(old("s/.*/&:/"), old("s/^/:/")))
            }
            ShellSyntax::Fish => format!("set --global --export --path --{verb} {name} {folder};"),
            ShellSyntax::Tcl => format!("{verb}-path {name} {folder}"),
            ShellSyntax::Lua => format!("{verb}_path('{name}', {folder})"),
        }
    }
}
