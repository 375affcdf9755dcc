//! OpenMP: each image in a container of its own, and one descriptor of all for libomptarget.

use super::entries::Entries;
use super::package::Package;
use super::relocatable;
use crate::device::{Environment, LinkedImage};
use crate::format::offload_binary::{self, ALIGNMENT};
use crate::select::Selection;

/// In both an image's record and the descriptor, the bounds of the entries come last.
const RECORD_BYTES: usize = 32;
const BOUNDS_OFFSET: usize = 16;

pub fn package(
    environment: &Environment,
    selection: &Selection,
    images: &[&LinkedImage],
    entries: &Entries,
) -> Package {
    let [start, stop] = entries.bounds();
    let (mut containers, mut records) = (Vec::new(), Vec::new());
    for (index, image) in images.iter().enumerate() {
        let (container, payload) = offload_binary::pack(&image.target.triple, &image.target.arch(), &image.bytes);
        let [first, end] = [payload.start, payload.end].map(|at| address(&format!("@offlink.image.{index}"), at));
        records.push(format!("{{ ptr, ptr, ptr, ptr }} {{ ptr {first}, ptr {end}, ptr {start}, ptr {stop} }}"));
        containers.push(container);
    }
    let (count, records) = (records.len(), records.join(",\n  "));
    let (storage, before, after) = if entries.is_shared() && selection.languages().len() > 1 {
        let copy = address("@offlink.descriptor", BOUNDS_OFFSET);
        (
            "global",
            copy_own_entries(entries, count),
            format!("  %copy = load ptr, ptr {copy}\n  call void @free(ptr %copy)\n"),
        )
    } else {
        ("constant", String::new(), String::new())
    };
    let code = format!(
        r#"@offlink.images = internal {storage} [{count} x {{ ptr, ptr, ptr, ptr }}] [
  {records}]
@offlink.descriptor = internal {storage} {{ i32, ptr, ptr, ptr }} {{ i32 {count}, ptr @offlink.images, ptr {start}, ptr {stop} }}

declare void @__tgt_register_lib(ptr)
declare void @__tgt_unregister_lib(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

define internal void @offlink.register() nounwind {{
{before}  call void @__tgt_register_lib(ptr @offlink.descriptor)
  ret void
}}

define internal void @offlink.unregister() nounwind {{
  call void @__tgt_unregister_lib(ptr @offlink.descriptor)
{after}  ret void
}}
"#
    );
    let section = if environment.host.is_relocatable { relocatable::IMAGE_SECTION } else { offload_binary::SECTION };
    Package { containers, section, alignment: ALIGNMENT, code }
}

/// libomptarget 22 launches the wrong kernel, or crashes, if an entry of another language precedes one of its own.
/// So it gets a table without those.
fn copy_own_entries(entries: &Entries, image_count: usize) -> String {
    let ([start, stop], size) = (entries.bounds(), entries.entry_bytes());
    let copy = entries.for_each(&format!(
        "  %to = load ptr, ptr %cursor
  %contents = load [{size} x i8], ptr %entry
  store [{size} x i8] %contents, ptr %to
  %after = getelementptr i8, ptr %to, i64 {size}
  store ptr %after, ptr %cursor
  br label %step
"
    ));
    let records = (0..image_count).map(|index| ("@offlink.images", index * RECORD_BYTES));
    let set_bounds = |(variable, record): (&str, usize)| {
        let [first, end] = [0, 8].map(|field| address(variable, record + BOUNDS_OFFSET + field));
        format!("  store ptr %copy, ptr {first}\n  store ptr %copy_end, ptr {end}\n")
    };
    let stores: String = records.chain([("@offlink.descriptor", 0)]).map(set_bounds).collect();
    format!(
        "begin:
  %cursor = alloca ptr
  %bytes = sub i64 ptrtoint (ptr {stop} to i64), ptrtoint (ptr {start} to i64)
  %copy = call ptr @malloc(i64 %bytes)
  store ptr %copy, ptr %cursor
{copy}
end:
  %copy_end = load ptr, ptr %cursor
{stores}"
    )
}

fn address(variable: &str, offset: usize) -> String {
    format!("getelementptr (i8, ptr {variable}, i64 {offset})")
}
