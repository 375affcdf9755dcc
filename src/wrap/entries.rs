//! The table in which the compiler lists a language's kernels and variables, each with its host counterpart.

use super::relocatable;
use crate::device::{Environment, LinkedImage};
use crate::format::offload_binary::Language;

const FIRST_WITH_ONE_TABLE: u32 = 21;

pub struct Entries {
    pub language: Language,
    llvm_major: u32,
    /// Where the compiler puts them.
    pub section: String,
    /// Where they are in the output.
    pub final_section: String,
}

impl Entries {
    pub fn new(environment: &Environment, language: Language, images: &[LinkedImage]) -> Entries {
        let llvm_major = environment.toolchain.llvm.major;
        let section = match language {
            _ if llvm_major >= FIRST_WITH_ONE_TABLE => "llvm_offload_entries".into(),
            Language::OpenMp => "omp_offloading_entries".into(),
            _ => format!("{}_offloading_entries", language.id()),
        };
        let final_section = section.clone() + &relocatable::suffix(environment, images);
        Entries { language, llvm_major, section, final_section }
    }

    /// The symbols at the table's start and end, which the host linker defines.
    pub fn bounds(&self) -> [String; 2] {
        ["start", "stop"].map(|end| format!("@__{end}_{}", self.final_section))
    }

    /// Whether all languages have their entries in this one table.
    pub fn is_shared(&self) -> bool {
        self.llvm_major >= FIRST_WITH_ONE_TABLE
    }

    pub fn entry_bytes(&self) -> u32 {
        if self.has_second_address() { 56 } else { 32 }
    }

    /// Whether an entry has room for a second address, which a managed variable needs.
    pub fn has_second_address(&self) -> bool {
        self.llvm_major >= 20
    }

    /// IR for a loop that follows the block `begin`, and goes on to the block `end`.
    ///
    /// For each entry of this language it runs `body`, which ends by branching to the block `step`. The body finds the
    /// `%entry` read into `%address`, `%name`, `%size`, `%flags`, `%data` and, if there is one, `%second_address`.
    pub fn for_each(&self, body: &str) -> String {
        let load = |&(name, ty, offset): &(&str, &str, u32)| {
            format!(
                "  %{name}.place = getelementptr i8, ptr %entry, i64 {offset}\n  \
                 %{name} = load {ty}, ptr %{name}.place, align 1\n"
            )
        };
        let loads: String = match self.has_second_address() {
            true => FIELDS.iter().map(load).chain(["  %data = trunc i64 %long_data to i32\n".into()]).collect(),
            false => FIELDS_19.iter().map(load).collect(),
        };
        let is_own = match self.is_shared() {
            true => format!("icmp eq i16 %language, {}", self.language as u16),
            false => "icmp eq i16 0, 0".into(),
        };
        let ([start, stop], size) = (self.bounds(), self.entry_bytes());
        format!(
            "  br label %test
test:
  %entry = phi ptr [{start}, %begin], [%next, %step]
  %is_past = icmp uge ptr %entry, {stop}
  br i1 %is_past, label %end, label %read
read:
{loads}  %is_own = {is_own}
  br i1 %is_own, label %body, label %step
body:
{body}step:
  %next = getelementptr i8, ptr %entry, i64 {size}
  br label %test"
        )
    }
}

const FIELDS_19: [(&str, &str, u32); 5] =
    [("address", "ptr", 0), ("name", "ptr", 8), ("size", "i64", 16), ("flags", "i32", 24), ("data", "i32", 28)];

const FIELDS: [(&str, &str, u32); 7] = [
    ("language", "i16", 10),
    ("flags", "i32", 12),
    ("address", "ptr", 16),
    ("name", "ptr", 24),
    ("size", "i64", 32),
    ("long_data", "i64", 40),
    ("second_address", "ptr", 48),
];
