//! Optimization remarks. The C API gives only a remark's text, so its pass and kind are read from the C++ object.

use super::bindings::*;
use super::global::Global;
use super::library::{StringRef, api, borrow_bytes};
use serde::{Deserialize, Serialize};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RemarkKind {
    Passed,
    Missed,
    Analysis,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: String,
    pub name: String,
    pub function: String,
    pub location: Option<Location>,
    pub pieces: Vec<Piece>,
}

/// A piece of a remark's text. Its key says what it is, such as `Callee`, or else is `String`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Piece {
    pub key: String,
    pub text: String,
    pub location: Option<Location>,
    /// False for a piece that is meant only for the optimization record.
    pub is_printed: bool,
}

/// `DiagnosticInfo` of `llvm/IR/DiagnosticInfo.h`.
#[repr(C)]
struct RawDiagnostic {
    vtable: *const c_void,
    kind: c_int,
    severity: c_char,
}

/// `DiagnosticInfoOptimizationBase`.
#[repr(C)]
struct RawRemark {
    base: RawDiagnostic,
    function: LLVMValueRef,
    location: RawLocation,
    pass: *const c_char,
    name: StringRef,
    hotness: [u64; 2],
    pieces: *const RawPiece,
    piece_count: u32,
    piece_capacity: u32,
    inline_pieces: [RawPiece; 4],
    is_verbose: bool,
    /// Negative if all are printed.
    printed_count: c_int,
}

#[repr(C)]
struct RawPiece {
    key: RawString,
    text: RawString,
    location: RawLocation,
}

#[repr(C)]
struct RawLocation {
    file: LLVMMetadataRef,
    line: u32,
    column: u32,
}

/// libstdc++'s `std::string`.
#[repr(C)]
struct RawString {
    text: StringRef,
    short_text: [u8; 16],
}

use RemarkKind::{Analysis, Missed, Passed};

/// The kinds of diagnostic from `DK_OptimizationRemark` on. The sixth is a warning, and the last three are the
/// code generator's.
const KINDS: [RemarkKind; 9] = [Passed, Missed, Analysis, Analysis, Analysis, Missed, Passed, Missed, Analysis];

/// The number of `DK_OptimizationRemark`, which differs between releases. It is set once the layout has been checked.
static FIRST_KIND: OnceLock<c_int> = OnceLock::new();

/// IR for which the pass `always-inline` makes exactly one remark, about the first function.
pub(super) const SAMPLE: &str = "define void @caller() {\n call void @callee()\n ret void\n}\n\
     define void @callee() alwaysinline {\n ret void\n}";

pub(super) fn is_layout_known() -> bool {
    FIRST_KIND.get().is_some()
}

/// A diagnostic handler that checks the layout of a remark against `RawRemark`, and learns `FIRST_KIND`.
///
/// # Safety
/// `info` is the remark for `SAMPLE`, and `caller` is that module's first function.
pub(super) unsafe extern "C" fn examine_sample(info: LLVMDiagnosticInfoRef, caller: *mut c_void) {
    let raw = info.cast::<RawRemark>();
    // SAFETY: the only diagnostic here is the inliner's remark, which is larger than the fields read. No
    // pointer in it is followed.
    unsafe {
        let key = &raw const (*raw).inline_pieces[0].key;
        let is_as_expected = (*raw).function == caller.cast()
            && ((*raw).name.length, (*raw).printed_count) == ("AlwaysInline".len(), -1)
            && (*raw).piece_count <= (*raw).piece_capacity;
        // The sample has so many pieces that they have moved to the heap, but the inline array still shows the layout
        // of a string.
        if is_as_expected && (*key).text.start == (&raw const (*key).short_text).cast() {
            FIRST_KIND.get_or_init(|| (*raw).base.kind);
        }
    }
}

/// None if the diagnostic is no remark, or if the layout has not been checked.
///
/// # Safety
/// `info` is a live diagnostic.
pub(super) unsafe fn read(info: LLVMDiagnosticInfoRef) -> Option<Remark> {
    // SAFETY: every diagnostic starts as a `RawDiagnostic`, and those of these kinds continue as a `RawRemark`, as
    // `examine_sample` has checked. All that they point to is live, and is copied at once.
    unsafe {
        let position = usize::try_from((*info.cast::<RawDiagnostic>()).kind - FIRST_KIND.get()?).ok()?;
        let (kind, raw) = (*KINDS.get(position)?, info.cast::<RawRemark>());
        let text = |raw: &StringRef| String::from_utf8_lossy(borrow_bytes(raw.start, raw.length)).into_owned();
        let location = |&RawLocation { file, line, column }: &RawLocation| {
            let mut length = 0;
            let start = (!file.is_null()).then(|| api().LLVMDIFileGetFilename(file, &mut length))?;
            Some(Location { file: text(&StringRef { start, length: length as usize }), line, column })
        };
        let piece = |index: u32| {
            let piece = (*raw).pieces.add(index as usize);
            Piece {
                key: text(&(*piece).key.text),
                text: text(&(*piece).text.text),
                location: location(&(*piece).location),
                is_printed: index < (*raw).printed_count as u32,
            }
        };
        Some(Remark {
            kind,
            pass: CStr::from_ptr((*raw).pass).to_string_lossy().into_owned(),
            name: text(&(*raw).name),
            function: String::from_utf8_lossy(&Global::from_raw((*raw).function).name()).into_owned(),
            location: location(&(*raw).location),
            pieces: (0..(*raw).piece_count).map(piece).collect(),
        })
    }
}
