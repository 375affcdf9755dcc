//! What LLVM says about a part. Messages are values, so that a cached part shows the same as a fresh one.

use crate::cli::controls::Remarks;
use crate::ffi::llvm::{Context, Remark};
use crate::image::function_name;
use anyhow::Result;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

#[derive(Clone, Serialize, Deserialize)]
pub enum Message {
    Warning(String),
    Remark(Remark),
}

impl Message {
    pub fn map_text(self, change: impl Fn(&str) -> String) -> Message {
        match self {
            Message::Warning(text) => Message::Warning(change(&text)),
            Message::Remark(mut remark) => {
                remark.function = change(&remark.function);
                remark.pieces.iter_mut().for_each(|piece| piece.text = change(&piece.text));
                Message::Remark(remark)
            }
        }
    }
}

/// An error or a warning of LLVM's, without its dumps, and with names as the source spells them.
pub fn in_users_terms(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let symbol = r"\b(?:_Z|_Q|__omp_offloading_)[\w$]+(?:\.+\w+)*";
        let unselected =
            r"(?s)Cannot select: (?:\w+: )?(?:intrinsic %(\S+)|[^=\n]*= ([\w:]+))?(?:.*In function: (\S+))?.*";
        [r"in function (\S+) [^\n]*?\): ", unselected, symbol]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [signature, unselected, symbol] = &*PATTERNS;
    let text = text.replace("<unknown>:0:0: ", "");
    let text = signature.replace_all(&text, "in $1: ");
    let text = unselected.replace(&text, |found: &Captures| {
        let operation = found.get(1).or(found.get(2)).map_or("an operation", |name| name.as_str());
        let function = found.get(3).map(|name| format!(" in {}", name.as_str())).unwrap_or_default();
        format!(
            "this device has no instruction for {operation}{function}: remove the builtin or construct that needs it"
        )
    });
    symbol.replace_all(&text, |found: &Captures| function_name(found[0].as_bytes())).trim_end().into()
}

/// Which remarks the user wants, and where.
pub struct RemarkFilter {
    printed: [Option<Regex>; 3],
    pub recorded: Option<Regex>,
}

impl RemarkFilter {
    pub fn new(remarks: &Remarks) -> Result<RemarkFilter> {
        let compile = |pattern: &Option<String>| pattern.as_deref().map(Regex::new).transpose();
        let [passed, missed, analysis] = remarks.printed.each_ref().map(compile);
        Ok(RemarkFilter { printed: [passed?, missed?, analysis?], recorded: compile(&remarks.recorded)? })
    }

    pub fn prints(&self, remark: &Remark) -> bool {
        self.printed[remark.kind as usize].as_ref().is_some_and(|passes| passes.is_match(&remark.pass))
    }

    pub fn records(&self, remark: &Remark) -> bool {
        self.recorded.as_ref().is_some_and(|passes| passes.is_match(&remark.pass))
    }
}

/// The warnings that LLVM has given in this context, and then the remarks that the user wants.
pub fn take(context: &Context, filter: &RemarkFilter) -> impl Iterator<Item = Message> {
    let (warnings, mut remarks) = context.take_warnings_and_remarks();
    remarks.retain(|remark| filter.prints(remark) || filter.records(remark));
    warnings.into_iter().map(Message::Warning).chain(remarks.into_iter().map(Message::Remark))
}

#[test]
fn dumps_and_symbols_are_put_into_words() {
    for (llvms, ours) in [
        (
            "<unknown>:0:0: in function _Z4grabi void (i32): unsupported dynamic alloca\n",
            "in grab: unsupported dynamic alloca",
        ),
        (
            "Cannot select: t5: f64 = fsin t3\n  t3: f64,ch = load t0\nIn function: __omp_offloading_fe_98_main_l4_omp_outlined",
            "this device has no instruction for fsin in main line 4: remove the builtin or construct that needs it",
        ),
        (
            "Cannot select: intrinsic %llvm.nvvm.fence.sc.cluster",
            "this device has no instruction for llvm.nvvm.fence.sc.cluster: remove the builtin or construct that needs it",
        ),
    ] {
        assert_eq!(in_users_terms(llvms), ours);
    }
}
