//! flang's symbols as the source spells them.

/// `_QMshapesFareaPside` is `shapes::area::side`. Capitals mark the pieces, since names are in lower case.
pub fn demangle(symbol: &[u8]) -> Option<String> {
    let mut rest = str::from_utf8(symbol.strip_prefix(b"_Q")?).ok()?;
    if rest == "Qmain" {
        return Some("main program".into());
    }
    let mut names = Vec::new();
    while !rest.is_empty() {
        let (mark, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_uppercase()).unwrap_or(rest.len()));
        let name;
        (name, rest) = after.split_at(after.find(|letter: char| letter.is_ascii_uppercase()).unwrap_or(after.len()));
        // A host without a name is the main program.
        let mark = mark.strip_prefix('F').filter(|mark| !mark.is_empty()).unwrap_or(mark);
        match mark {
            // A module, a submodule, a host, a procedure, a variable, a constant and a type.
            "M" | "S" | "F" | "P" | "E" | "EC" | "T" if !name.is_empty() => names.push(name),
            // A block's number.
            "B" => {}
            _ => return None,
        }
    }
    (!names.is_empty()).then(|| names.join("::"))
}

#[test]
fn names_are_those_of_the_source() {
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
        assert_eq!(demangle(symbol.as_bytes()).as_deref(), name, "{symbol}");
    }
}
