//! The link's input files, found and read as the host linker will.

mod default_driver;
mod entry_tables;
mod file;
mod host_object;
mod members;
mod resolve;
mod scan;
mod search;
mod symbols;
mod walk;

pub use default_driver::{IMAGES_PREFIX, bundled_image};
pub use entry_tables::{
    ENTRY_NAMES_SECTION, EntryLayout, EntryTable, OPENMP_ENTRIES_SECTION, SHARED_ENTRIES_SECTION, is_entry_section,
};
pub use file::{File, Member, members_of};
pub use host_object::HostObject;
pub use members::{Inclusion, inclusions};
pub use scan::{Inputs, scan};
pub use search::Search;
pub use walk::paths_of;
