//! Compiles a package into a host object that registers it when the program starts.

use super::entries::Entries;
use super::package::Package;
use crate::device::Environment;
use crate::ffi::llvm::{Context, FileType, Llvm, TargetMachine};
use crate::report::diagnostics;
use crate::select::Selection;
use crate::toolchain;
use anyhow::{Context as _, Result};

pub fn generate(
    environment: &Environment,
    selection: &Selection,
    package: &Package,
    entries: &Entries,
) -> Result<Vec<u8>> {
    let (options, text) = (environment.session.options, module_text(package, entries));
    if options.print_wrapped_module {
        diagnostics::print(&text);
    }
    let own_triple = toolchain::own_triple();
    let triple = options.host_triple.as_deref().or(selection.host_triple).unwrap_or(&own_triple);
    compile(environment.toolchain.llvm, triple, &text, &package.containers)
        .with_context(|| format!("cannot generate the registration code for the host {triple}"))
}

fn compile(llvm: &Llvm, triple: &str, text: &str, containers: &[Vec<u8>]) -> Result<Vec<u8>> {
    let machine = TargetMachine::new(llvm, triple, "", "", 0, None)?;
    let context = Context::new(llvm);
    let mut module = context.parse_text(text)?;
    machine.adopt(&mut module);
    for (index, bytes) in containers.iter().enumerate() {
        module.define_bytes(&format!("offlink.image.{index}"), bytes)?;
    }
    module.move_structors_to_sections()?;
    machine.emit(module, FileType::Object)
}

/// The module, with the images only declared.
fn module_text(package: &Package, entries: &Entries) -> String {
    let Package { containers, section, alignment, code } = package;
    let declare = |(index, bytes): (usize, &Vec<u8>)| {
        let size = bytes.len();
        format!("@offlink.image.{index} = external constant [{size} x i8], section \"{section}\", align {alignment}\n")
    };
    let images: String = containers.iter().enumerate().map(declare).collect();
    let ([start, stop], table) = (entries.bounds(), &entries.table.section);
    format!(
        r#"source_filename = "offload.wrapper.module"

{start} = external hidden constant [0 x i8]
{stop} = external hidden constant [0 x i8]
; The linker defines those two only if the section exists.
@offlink.no_entries = internal constant [0 x i8] zeroinitializer, section "{table}", align 1

{images}{code}
; Before the program's own constructors, which may launch kernels.
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 101, ptr @offlink.start, ptr null }}]

declare i32 @atexit(ptr)

define internal void @offlink.start() nounwind {{
  ; After -r the entries are one section, which this reference saves from a later --gc-sections.
  %kept = alloca ptr
  store volatile ptr @offlink.no_entries, ptr %kept
  call void @offlink.register()
  ; Registered last, so that it runs before the handlers that close the devices.
  call i32 @atexit(ptr @offlink.unregister)
  ret void
}}
"#
    )
}
