//! The pieces of the support library. Each is a source file, whose first lines say which symbols it provides.

use super::sources::{self, SUPPORT};
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LibraryPiece(pub &'static str);

impl LibraryPiece {
    pub const HEAP: LibraryPiece = LibraryPiece("c/heap.cpp");

    pub fn providing(symbol: &[u8]) -> Option<LibraryPiece> {
        static PATTERNS: LazyLock<Vec<(&str, LibraryPiece)>> = LazyLock::new(|| {
            let of_file = |&(name, text): &(&'static str, &'static str)| {
                let lists = text.lines().map_while(|line| line.strip_prefix("//"));
                let lists = lists.filter_map(|line| line.strip_prefix(" Provides: "));
                lists.flat_map(|list| list.split(' ')).map(move |pattern| (pattern, LibraryPiece(name)))
            };
            SUPPORT.iter().flat_map(of_file).collect()
        });
        PATTERNS.iter().find(|(pattern, _)| matches(pattern.as_bytes(), symbol)).map(|&(_, piece)| piece)
    }

    /// Whether it gets `PRINTS` in a program that prints. Any other piece traps on AMD without a message.
    pub fn prints(self) -> bool {
        ["c/c_library.cpp", "c/output.cpp", "cxx/new.cpp"].contains(&self.0)
    }

    /// The piece's source, with only the macros that it mentions, so that programs which differ in others share one
    /// cached build.
    pub fn source(self, macros: &[String]) -> String {
        let text = sources::join([self.0]);
        let is_mentioned = |each: &&String| each.split(' ').next().is_some_and(|name| text.contains(name));
        sources::definitions(macros.iter().filter(is_mentioned)) + &text
    }
}

/// `*` stands for any text, `[ab]` for one of those letters, and `(a)` for that letter or none.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|skipped| matches(rest, &name[skipped..])),
        [b'(', letter, b')', rest @ ..] => {
            matches(rest, name) || name.first() == Some(letter) && matches(rest, &name[1..])
        }
        [b'[', rest @ ..] => {
            let (letters, rest) = rest.split_at(rest.iter().position(|&byte| byte == b']').unwrap_or(0));
            name.first().is_some_and(|first| letters.contains(first)) && matches(&rest[1..], &name[1..])
        }
        [letter, rest @ ..] => name.first() == Some(letter) && matches(rest, &name[1..]),
    }
}

#[cfg(test)]
mod tests {
    use super::super::build::{AMD_FLAGS, CXX_FLAGS};
    use super::*;
    use std::process::Command;

    #[test]
    fn patterns_find_their_pieces() {
        let piece = |name: &str| LibraryPiece::providing(name.as_bytes()).map(|piece| piece.0);
        assert_eq!(["erf", "erff", "erfc"].map(piece), [Some("math/math.cpp"); 3]);
        assert_eq!(["__divdc3", "__mulsc3"].map(piece), [Some("compiler/arithmetic.cpp"); 2]);
        assert_eq!(piece("_FortranAAssign"), Some("fortran/assignment.cpp"));
        assert_eq!(["", "er", "erfl", "__divtc3", "_FortranAModReal16"].map(piece), [None; 5]);
    }

    /// Unoptimized, since only the names count.
    #[test]
    fn each_piece_compiles_without_warnings_and_lists_what_it_defines() {
        let folder = tempfile::tempdir().unwrap();
        let macros = ["PRINTS", "HEAP_BYTES 4096", "ISA_VERSION 9010"].map(String::from);
        for piece in SUPPORT.iter().filter(|file| file.0.ends_with(".cpp")).map(|file| LibraryPiece(file.0)) {
            std::fs::write(folder.path().join("piece"), piece.source(&macros)).unwrap();
            let run = |program: &str, arguments: String| {
                let output = Command::new(program).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
                assert!(output.status.success(), "{}: {}", piece.0, String::from_utf8_lossy(&output.stderr));
                String::from_utf8(output.stdout).unwrap()
            };
            let checks = "-O0 -Wall -Werror -Wno-unused-function -Wno-unused-const-variable -nogpulib -flto -c piece";
            run("clang-22", format!("-target amdgcn-amd-amdhsa {CXX_FLAGS} {AMD_FLAGS} {checks}"));
            // Templates and inline functions come with every piece that uses them.
            let shared = ["__oclc_ABI", "__omp_rtl_", "__llvm_rpc", "_Z"];
            let of_cxx = ["_ZSt", "_ZNSt", "_Zn", "_Zd"];
            let symbols = run("llvm-nm-22", "--defined-only --extern-only --just-symbol-name piece.o".into());
            let is_unlisted = |name: &&str| LibraryPiece::providing(name.as_bytes()) != Some(piece);
            let is_among = |name: &str, starts: [&str; 4]| starts.iter().any(|start| name.starts_with(start));
            let is_own = |name: &&str| !is_among(name, shared) || is_among(name, of_cxx);
            let unlisted: Vec<_> = symbols.lines().filter(is_own).filter(is_unlisted).collect();
            assert!(!symbols.is_empty() && unlisted.is_empty(), "{}: {unlisted:?}", piece.0);

            // A variable of `base/link.h` would make LLVM's runtime pass for offlink's.
            let needed = run("llvm-nm-22", "--undefined-only --just-symbol-name piece.o".into());
            let mut from_link = needed.lines().filter_map(|name| name.strip_prefix("__kmpc_link_"));
            assert!(from_link.all(|name| ["side_effect", "clobber"].contains(&name)), "{}: {needed}", piece.0);
        }
    }
}
