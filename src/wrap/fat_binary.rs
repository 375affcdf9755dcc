//! The registration that CUDA and HIP have in common: one container of all images, then a call for each entry.

use super::entries::Entries;

pub struct Runtime<'a> {
    /// Starts the names of its functions.
    pub prefix: &'a str,
    pub descriptor_magic: u32,
    pub descriptor_section: &'a str,
    /// For the kinds of variable besides the plain one.
    pub calls: &'a [RegistrationCall],
    /// Is called with the handle after all entries.
    pub finish: Option<&'a str>,
}

/// Registers one kind of variable.
pub struct RegistrationCall {
    /// The low bits of the entry's flags.
    pub kind: u32,
    pub function: &'static str,
    /// The arguments after the handle, in terms of `Entries::for_each` and the flags `%is_extern`, `%is_constant` and
    /// `%is_normalized`. Some hosts want an `i32` widened, which `signext` does.
    pub arguments: &'static str,
}

const KERNEL: RegistrationCall = RegistrationCall {
    // Outside the flags' range: a kernel's entry is known by its size, 0.
    kind: 8,
    function: "RegisterFunction",
    arguments: "ptr %address, ptr %name, ptr %name, i32 signext -1, ptr null, ptr null, ptr null, ptr null, ptr null",
};

const VARIABLE: RegistrationCall = RegistrationCall {
    kind: 0,
    function: "RegisterVar",
    arguments: "ptr %address, ptr %name, ptr %name, i32 signext %is_extern, i64 %size, i32 signext %is_constant, \
                i32 signext 0",
};

/// The IR for `Package::code`.
pub fn code(runtime: &Runtime, entries: &Entries) -> String {
    let Runtime { prefix, descriptor_magic, descriptor_section, .. } = runtime;
    let (mut declarations, mut cases, mut calls) = (String::new(), String::new(), String::new());
    for RegistrationCall { kind, function, arguments } in [&KERNEL, &VARIABLE].into_iter().chain(runtime.calls) {
        let types: Vec<_> = arguments.split(", ").filter_map(|argument| argument.split(' ').next()).collect();
        declarations += &format!("declare void @{prefix}{function}(ptr, {})\n", types.join(", "));
        cases += &format!(" i32 {kind}, label %{function}");
        calls += &format!("{function}:\n  call void @{prefix}{function}(ptr %handle, {arguments})\n  br label %step\n");
    }
    let finish = runtime.finish.map_or(String::new(), |function| {
        declarations += &format!("declare void @{prefix}{function}(ptr)\n");
        format!("  call void @{prefix}{function}(ptr %handle)\n")
    });
    let flag = |(name, bit)| format!("  %{name}.low = lshr i32 %flags, {bit}\n  %{name} = and i32 %{name}.low, 1\n");
    let flags = [("is_extern", 3), ("is_constant", 4), ("is_normalized", 5)].map(flag).concat();
    let register_entries = entries.for_each(&format!(
        "{flags}  %is_kernel = icmp eq i64 %size, 0
  %variable_kind = and i32 %flags, 7
  %kind = select i1 %is_kernel, i32 {}, i32 %variable_kind
  switch i32 %kind, label %step [{cases} ]
{calls}",
        KERNEL.kind
    ));
    format!(
        r#"@offlink.descriptor = internal constant {{ i32, i32, ptr, ptr }} {{ i32 {descriptor_magic}, i32 1, ptr @offlink.image.0, ptr null }}, section "{descriptor_section}", align 8
@offlink.handle = internal global ptr null

declare ptr @{prefix}RegisterFatBinary(ptr)
declare void @{prefix}UnregisterFatBinary(ptr)
{declarations}
; Objects of HIP's default driver share the handle. Whoever comes first makes it, and whoever leaves first clears it.
define internal void @offlink.register() nounwind {{
start:
  %old = load ptr, ptr @offlink.handle
  %is_first = icmp eq ptr %old, null
  br i1 %is_first, label %make, label %begin
make:
  %new = call ptr @{prefix}RegisterFatBinary(ptr @offlink.descriptor)
  br label %begin
begin:
  %handle = phi ptr [%old, %start], [%new, %make]
  store ptr %handle, ptr @offlink.handle
{register_entries}
end:
{finish}  ret void
}}

define internal void @offlink.unregister() nounwind {{
  %handle = load ptr, ptr @offlink.handle
  %is_gone = icmp eq ptr %handle, null
  br i1 %is_gone, label %end, label %clear
clear:
  call void @{prefix}UnregisterFatBinary(ptr %handle)
  store ptr null, ptr @offlink.handle
  br label %end
end:
  ret void
}}
"#
    )
}
