//! Hosts other than this machine's. Their programs are linked, and not run.

use crate::common::gpu::{Linker, RELEASES, hip_project};
use object::{Architecture, Object, ObjectSection, ObjectSymbol};
use std::collections::BTreeSet;

#[test]
fn registration_is_generated_for_the_objects_host() {
    let hosts = [("aarch64", Architecture::Aarch64), ("powerpc64le", Architecture::PowerPc64)];
    for (llvm, (host, architecture)) in RELEASES.into_iter().flat_map(|llvm| hosts.map(|host| (llvm, host))) {
        let (project, triple) = (hip_project(llvm), format!("--target={host}-unknown-linux-gnu"));
        project.compile_gpu(&["limit.cu"], "gfx90a", &[&triple]);

        let describe = |mut link: assert_cmd::Command| {
            link.assert().success();
            let bytes = project.read("app");
            let library = object::File::parse(&*bytes).unwrap();
            assert_eq!(library.architecture(), architecture);
            let imports = library.dynamic_symbols().filter(|symbol| symbol.is_undefined());
            let imports: BTreeSet<_> = imports.map(|symbol| symbol.name().unwrap().to_owned()).collect();
            (imports, library.section_by_name(".init_array").unwrap().size())
        };
        let line = [&triple, "-shared", "-nostdlib", "limit.o"];
        let stock = describe(project.link_gpu(Linker::Stock, &line));
        assert_eq!(describe(project.link_gpu(Linker::Offlink, &line)), stock);
        // Without the driver, nothing but the objects names the host.
        let lld = format!("--linker-path=ld.lld-{llvm}");
        assert_eq!(describe(project.offlink(&["link", &lld, "-shared", "limit.o", "-o", "app"])), stock);
    }
}
