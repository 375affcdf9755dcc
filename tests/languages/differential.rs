//! The same line through clang-linker-wrapper and offlink, for each language, target and host linker.

use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, RELEASES, cuda_project, hip_project};
use crate::common::project::Project;
use crate::common::{Device, Image, Language, Target, cuda, images, is_wide, repository, shim_dir, stdout_of};
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;

const HOST_LINKERS: [&str; 3] = ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold"];
const FLAGS: [&[&str]; 4] =
    [&["-O3"], &["-O1", "-no-pie"], &["-O2", "-g", "-Wl,-z,now"], &["-O3", "-s", "-Wl,--as-needed"]];

/// All combinations in a wide run. Otherwise each host linker once.
fn lines(shift: usize) -> impl Iterator<Item = Vec<&'static str>> {
    let pairs = (0..HOST_LINKERS.len()).flat_map(|linker| (0..FLAGS.len()).map(move |flags| (linker, flags)));
    let chosen = pairs.filter(move |(linker, flags)| is_wide() || (linker + shift) % FLAGS.len() == *flags);
    chosen.map(|(linker, flags)| [&[HOST_LINKERS[linker], "-rdynamic"], FLAGS[flags]].concat())
}

/// What the program exports and imports.
fn dynamic_symbols(project: &Project) -> BTreeSet<(String, bool)> {
    let bytes = project.read("app");
    let program = object::File::parse(&*bytes).unwrap();
    program.dynamic_symbols().map(|symbol| (symbol.name().unwrap().into(), symbol.is_undefined())).collect()
}

/// Leaves out what a cubin cannot hide: the symbols that its parts share, and those that ptxas adds.
fn users_exports(image: &Image) -> BTreeSet<String> {
    image.exported().into_iter().filter(|name| !name.contains("__offlink") && !name.starts_with("__cuda_")).collect()
}

#[test]
fn openmp() {
    for (shift, target) in Target::ALL.into_iter().enumerate() {
        let project = Project::new(target);
        let objects = ["main.c", "material.c"].map(|name| {
            let compile = if target.device == Device::Cpu { Target::compile_ready_made } else { Target::compile };
            compile(target, project.path(), repository("examples/heat").join(name), &["-fPIC"])
        });
        // Stock's `lto<O1>` leaves calls that the GPU back ends refuse.
        for line in lines(shift).filter(|line| target.device == Device::Cpu || !line.contains(&"-O1")) {
            let [stock, ours] = [Target::stock_link, Target::link].map(|link| {
                let mut link = link(target, project.path(), Language::C);
                link.arg("-fno-offload-lto")
                    .args(&objects)
                    .args(&line)
                    .args((target.device == Device::Nvidia).then_some("-Wl,--save-temps"))
                    .args(["-o", "app"])
                    .assert()
                    .success();
                let printed = stdout_of(&mut target.run(project.path(), "app"));
                let describe = |image: &Image| {
                    (image.triple.clone(), image.arch.clone(), users_exports(image), image.execution_modes())
                };
                let images: Vec<_> = images(project.join("app")).iter().map(describe).collect();
                project.run_tool("sh", &["-c", "rm -f app.* app-*"]);
                (printed, images, dynamic_symbols(&project))
            });
            assert_eq!(ours, stock, "{target} {line:?}");
        }
    }
}

#[test]
fn hip() {
    for (shift, project) in RELEASES.map(hip_project).into_iter().enumerate() {
        project.compile_gpu(&ENTRIES, "gfx90a,gfx1030", &[]);
        for line in lines(shift) {
            let [stock, ours] = [Linker::Stock, Linker::Offlink].map(|linker| {
                let calls = project.registration(linker, &[&ENTRY_OBJECTS, &line[..]].concat());
                (calls, project.registered_images(), dynamic_symbols(&project))
            });
            assert_eq!(ours, stock, "{} {line:?}", project.target);
        }
    }
}

#[test]
fn cuda_calls_and_cubins() {
    let project = cuda_project(22);
    project.compile_gpu(&ENTRIES, "sm_80", &["-foffload-lto"]);
    for line in lines(2) {
        let [stock, ours] = [Linker::Stock, Linker::Offlink].map(|linker| {
            let calls = project.registration(linker, &[&ENTRY_OBJECTS, &line[..]].concat());
            stdout_of(project.tool(cuda().join("bin/cuobjdump")).args(["-xelf", "all", "registered"]));
            let cubin = project.files().into_iter().find(|name| name.ends_with(".cubin")).unwrap();
            (calls, users_exports(&project.image(cubin, "sm_80")), dynamic_symbols(&project))
        });
        assert_eq!(ours, stock, "{line:?}");
    }
}

/// The stock wrapper has no device runtime for flang 22, so both tools only embed the bitcode, which needs none.
#[test]
fn fortran() {
    let project = Project::new(Target::GFX90A_22);
    let flang = |arguments: &[&str]| {
        let mut flang = project.tool("flang-22");
        flang.args(["-O2", "-fopenmp", "--offload-arch=gfx90a", "-nogpulib"]).args(arguments);
        flang
    };
    flang(&["-c"])
        .args(["shapes.f90", "area.f90"].map(|name| repository("examples/fortran").join(name)))
        .assert()
        .success();
    for linker in HOST_LINKERS {
        let through = format!("-B{}", shim_dir().display());
        let [stock, ours] = ["-Wl,--embed-bitcode", &through].map(|way| {
            flang(&["area.o", "shapes.o", linker, way, "-Wl,--embed-bitcode", "-o", "app"]).assert().success();
            project.write("image.bc", images(project.join("app")).remove(0).bytes);
            let names = project.run_tool("llvm-nm-22", &["--extern-only", "--defined-only", "-j", "image.bc"]);
            let kernels: BTreeSet<_> =
                names.lines().filter(|name| name.starts_with("__omp_offloading")).map(String::from).collect();
            (kernels, dynamic_symbols(&project))
        });
        assert!(!ours.0.is_empty());
        assert_eq!(ours, stock, "{linker}");
    }
}
