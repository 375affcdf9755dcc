//! The table in which the compiler lists a language's kernels and variables, each with its host counterpart.

use crate::device::{Environment, LinkedImage};
use crate::format::offload_binary::Language;
use crate::input::{EntryLayout, EntryTable};

pub struct Entries {
    pub language: Language,
    /// The table in which the compiler puts the entries.
    pub table: EntryTable,
    /// The section that holds the entries in the output.
    pub final_section: String,
}

impl Entries {
    pub fn new(environment: &Environment, language: Language, table: &EntryTable, images: &[LinkedImage]) -> Entries {
        let final_section = table.section.clone() + &section_suffix(environment, images);
        Entries { language, table: table.clone(), final_section }
    }

    /// The symbols at the table's start and end, which the host linker defines.
    pub fn bounds(&self) -> [String; 2] {
        ["start", "stop"].map(|end| format!("@__{end}_{}", self.final_section))
    }

    /// Whether all languages have their entries in this one table.
    pub fn is_shared(&self) -> bool {
        self.table.language().is_none() && self.table.layout == EntryLayout::Long
    }

    pub fn entry_bytes(&self) -> u32 {
        self.table.layout as u32
    }

    /// Whether an entry has room for a second address, which a managed variable needs.
    pub fn has_second_address(&self) -> bool {
        self.table.layout == EntryLayout::Long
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
            true => LONG_FIELDS.iter().map(load).chain(["  %data = trunc i64 %long_data to i32\n".into()]).collect(),
            false => SHORT_FIELDS.iter().map(load).collect(),
        };
        let is_own = match (self.is_shared(), self.language) {
            (false, _) => "  %is_own = icmp eq i16 0, 0".into(),
            // HIP's offload kind was still 3, and not yet 4, when the table was first shared, so both are accepted.
            (true, Language::Hip) => "  %past_2 = sub i16 %language, 3\n  %is_own = icmp ult i16 %past_2, 2".into(),
            (true, language) => format!("  %is_own = icmp eq i16 %language, {}", language as u16),
        };
        let ([start, stop], size) = (self.bounds(), self.entry_bytes());
        format!(
            "  br label %test
test:
  %entry = phi ptr [{start}, %begin], [%next, %step]
  %is_past = icmp uge ptr %entry, {stop}
  br i1 %is_past, label %end, label %read
read:
{loads}{is_own}
  br i1 %is_own, label %body, label %step
body:
{body}step:
  %next = getelementptr i8, ptr %entry, i64 {size}
  br label %test"
        )
    }
}

/// With `-r`, sets the object's table of entries apart from those of the objects that it will be linked with.
fn section_suffix(environment: &Environment, images: &[LinkedImage]) -> String {
    if !environment.host.is_relocatable {
        return String::new();
    }
    let mut hasher = blake3::Hasher::new();
    images.iter().for_each(|image| _ = hasher.update(&image.bytes));
    format!("_{}", &hasher.finalize().to_hex()[..16])
}

/// Each field's name, type and offset.
const SHORT_FIELDS: [(&str, &str, u32); 5] =
    [("address", "ptr", 0), ("name", "ptr", 8), ("size", "i64", 16), ("flags", "i32", 24), ("data", "i32", 28)];

const LONG_FIELDS: [(&str, &str, u32); 7] = [
    ("language", "i16", 10),
    ("flags", "i32", 12),
    ("address", "ptr", 16),
    ("name", "ptr", 24),
    ("size", "i64", 32),
    ("long_data", "i64", 40),
    ("second_address", "ptr", 48),
];
