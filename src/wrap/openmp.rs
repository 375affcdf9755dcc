//! The host object that holds OpenMP images and hands them to libomptarget when the program starts.

use crate::device::LinkedImage;
use crate::ffi::llvm::{Context, FileType, Llvm, TargetMachine};
use crate::format::offload_binary;
use crate::select::Selection;
use crate::session::{Session, diagnostics};
use crate::toolchain::{self, Toolchain};
use anyhow::{Context as _, Result};
use std::ops::Range;
use std::path::PathBuf;

type Container = (Vec<u8>, Range<usize>);

pub fn openmp(
    session: &Session,
    toolchain: &Toolchain,
    selection: &Selection,
    images: &[LinkedImage],
) -> Result<PathBuf> {
    let pack = |image: &LinkedImage| offload_binary::pack(&image.target.triple, &image.target.arch(), &image.bytes);
    let containers: Vec<_> = images.iter().map(pack).collect();
    let text = module_text(&containers, toolchain.llvm.major);
    if session.options.print_wrapped_module {
        diagnostics::print(&text);
    }
    let own_triple = toolchain::own_triple();
    let triple = session.options.host_triple.as_deref().or(selection.host_triple).unwrap_or(&own_triple);
    let object = compile(toolchain.llvm, triple, &text, &containers)
        .with_context(|| format!("cannot generate the registration code for the host {triple}"))?;
    session.write("openmp.registration.o", &object)
}

fn compile(llvm: &Llvm, triple: &str, text: &str, containers: &[Container]) -> Result<Vec<u8>> {
    let machine = TargetMachine::new(llvm, triple, "", "", 0)?;
    let context = Context::new(llvm);
    let mut module = context.parse_text(text)?;
    machine.adopt(&mut module);
    for (index, (bytes, _)) in containers.iter().enumerate() {
        module.define_bytes(&format!("offlink.image.{index}"), bytes)?;
    }
    module.move_structors_to_sections()?;
    machine.emit(module, FileType::Object)
}

/// The module, with the images only declared. No text of the user's goes into it.
fn module_text(containers: &[Container], llvm_major: u32) -> String {
    let section = if llvm_major < 21 { "omp_offloading_entries" } else { "llvm_offload_entries" };
    let entries = format!("ptr @__start_{section}, ptr @__stop_{section}");
    let (mut images, mut records) = (String::new(), Vec::new());
    for (index, (bytes, payload)) in containers.iter().enumerate() {
        let (name, size, alignment) = (format!("@offlink.image.{index}"), bytes.len(), offload_binary::ALIGNMENT);
        images +=
            &format!("{name} = external constant [{size} x i8], section \".llvm.offloading\", align {alignment}\n");
        let [start, end] =
            [payload.start, payload.end].map(|at| format!("ptr getelementptr (i8, ptr {name}, i64 {at})"));
        records.push(format!("%image {{ {start}, {end}, {entries} }}"));
    }
    let (count, records) = (records.len(), records.join(",\n  "));
    format!(
        r#"source_filename = "offload.wrapper.module"

%image = type {{ ptr, ptr, ptr, ptr }}

@__start_{section} = external hidden constant [0 x i8]
@__stop_{section} = external hidden constant [0 x i8]
; The linker defines those two only if the section exists.
@offlink.no_entries = internal constant [0 x i8] zeroinitializer, section "{section}", align 1

{images}@offlink.images = internal constant [{count} x %image] [
  {records}]
@offlink.descriptor = internal constant {{ i32, ptr, ptr, ptr }} {{ i32 {count}, ptr @offlink.images, {entries} }}

; Before the program's own constructors, which may launch kernels.
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 101, ptr @offlink.register, ptr null }}]

declare void @__tgt_register_lib(ptr)
declare void @__tgt_unregister_lib(ptr)
declare i32 @atexit(ptr)

define internal void @offlink.register() nounwind {{
  call void @__tgt_register_lib(ptr @offlink.descriptor)
  ; Registered last, so that it runs before the handlers that close the devices.
  call i32 @atexit(ptr @offlink.unregister)
  ret void
}}

define internal void @offlink.unregister() nounwind {{
  call void @__tgt_unregister_lib(ptr @offlink.descriptor)
  ret void
}}
"#
    )
}
