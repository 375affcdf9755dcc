//! Shows the symbols of C++ and Fortran as their source spells them.

use cpp_demangle::DemangleOptions;

/// A symbol as its source spells it.
pub fn demangle(name: &[u8]) -> String {
    demangle_with(name, DemangleOptions::new())
}

/// The same without a function's parameters.
pub fn demangle_briefly(name: &[u8]) -> String {
    demangle_with(name, DemangleOptions::new().no_params().no_return_type())
}

fn demangle_with(name: &[u8], options: DemangleOptions) -> String {
    let demangled =
        name.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok());
    demangled.flatten().or_else(|| demangle_fortran(name)).unwrap_or_else(|| String::from_utf8_lossy(name).into_owned())
}

/// `_QMshapesFareaPside` is `shapes::area::side`. Capitals mark the pieces, since names are in lower case.
fn demangle_fortran(symbol: &[u8]) -> Option<String> {
    let mut rest = str::from_utf8(symbol.strip_prefix(b"_Q")?).ok()?;
    if rest == "Qmain" {
        return Some("main program".into());
    }
    let mut names = Vec::new();
    while !rest.is_empty() {
        let (mark, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_uppercase()).unwrap_or(rest.len()));
        let name;
        (name, rest) = after.split_at(after.find(|letter: char| letter.is_ascii_uppercase()).unwrap_or(after.len()));
        // `F` marks the enclosing procedure. If no name follows it, that is the main program.
        let mark = mark.strip_prefix('F').filter(|mark| !mark.is_empty()).unwrap_or(mark);
        match mark {
            // A module, a submodule, an enclosing procedure, a procedure, a variable, a constant and a type.
            "M" | "S" | "F" | "P" | "E" | "EC" | "T" if !name.is_empty() => names.push(name),
            // A block's number.
            "B" => {}
            _ => return None,
        }
    }
    (!names.is_empty()).then(|| names.join("::"))
}

#[test]
fn fortran_names_are_those_of_the_source() {
    for (symbol, name) in [
        ("_QMshapesParea", Some("shapes::area")),
        ("_QMshapesSdetailFareaPside_2", Some("shapes::detail::area::side_2")),
        ("_QFPbump", Some("bump")),
        ("_QFsolveB1Ecount", Some("solve::count")),
        ("_QMphysicsECgravity", Some("physics::gravity")),
        ("_QQmain", Some("main program")),
        ("_QQclX6E00", None),
        ("_QMmEXdtXleaf", None),
        ("_Q", None),
    ] {
        assert_eq!(demangle_fortran(symbol.as_bytes()).as_deref(), name, "{symbol}");
    }
}
