//! The ways to install offlink.

use crate::common::project::Project;
use crate::common::{Target, repository, stdout_of, tool};
use std::path::Path;

fn assert_links_alone(project: &Project, offlink: &Path) {
    let mut run = project.tool(offlink);
    run.args([
        "run",
        "clang-22",
        "-fopenmp",
        "--offload-arch=gfx90a",
        "-nogpulib",
        "-fuse-ld=lld",
        "main.o",
        "answer.o",
    ]);
    run.env("XDG_CACHE_HOME", project.join("cache")).assert().success();
    assert!(stdout_of(project.tool(offlink).args(["inspect", "a.out"])).contains("answer line 4"));
}

#[test]
fn the_debian_package_has_the_program_its_names_and_its_manual() {
    let project = Project::with_answer(Target::GFX90A_22);
    let mut package = project.tool(repository("scripts/package"));
    let file = stdout_of(package.arg(".").env("OFFLINK_BINARY", env!("CARGO_BIN_EXE_offlink")));
    assert!(project.run_tool("dpkg-deb", &["--field", file.trim_end(), "Depends"]).contains("libc6"));
    project.run_tool("dpkg-deb", &["-x", file.trim_end(), "."]);
    assert_links_alone(&project, &project.join("usr/bin/offlink"));
    for name in ["usr/bin/ld.offlink", "usr/lib/offlink/clang-linker-wrapper"] {
        assert!(project.run_tool(name, &["--help"]).contains("--partition"));
    }
    assert!(project.run_tool("zcat", &["usr/share/man/man1/offlink-link.1.gz"]).contains(r"\-\-partition"));
    assert!(project.join("usr/share/doc/offlink/docs/guides/openmp.md").exists());
    let complete = ". usr/share/bash-completion/completions/offlink; COMP_WORDS=(offlink do) COMP_CWORD=1; \
        _offlink offlink do offlink; echo $COMPREPLY";
    assert_eq!(project.run_tool("bash", &["-c", complete]), "doctor\n");
}

#[test]
#[ignore = "builds offlink twice"]
fn cargo_installs_it_from_the_crate_and_from_git() {
    let project = Project::with_answer(Target::GFX90A_22);
    let cargo = |arguments: &[&str], folder: &Path| {
        tool(env!("CARGO"), folder).args(arguments).env("CARGO_TARGET_DIR", project.join("target")).assert().success();
    };
    cargo(&["package", "--locked", "--no-verify", "--allow-dirty"], &repository(""));
    let name = format!("offlink-{}", env!("CARGO_PKG_VERSION"));
    project.run_tool("tar", &["xf", &format!("target/package/{name}.crate")]);
    // Ends cargo's search for a workspace, which would find the repository's.
    project.write("Cargo.toml", format!("[workspace]\nmembers = [\"{name}\"]\nresolver = \"3\"\n"));
    project.run_tool("cp", &[&format!("{name}/Cargo.lock"), "."]);
    cargo(&["install", "--locked", "--root=from-crate", "--path", &name], project.path());
    project.tool("git").arg("clone").arg(repository("")).arg("clone").assert().success();
    let url = format!("file://{}", project.join("clone").display());
    cargo(&["install", "--locked", "--root=from-git", "--git", &url, "offlink"], project.path());
    project.run_tool("rm", &["-rf", "clone", "target", &name]);
    ["from-crate", "from-git"]
        .iter()
        .for_each(|root| assert_links_alone(&project, &project.join(root).join("bin/offlink")));
}
