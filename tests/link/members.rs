//! Random objects and archives: the device link takes the members that the host linker's map file shows, and
//! besides those only what device symbols need.

use crate::common::project::Project;
use crate::common::{Target, images, is_wide, shim_dir};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::collections::BTreeSet;

const OBJECTS: usize = 10;
const SYMBOLS: usize = 7;
/// The device code of the first object of each pair refers to that of the second.
const DEVICE_NEEDS: [(usize, usize); 2] = [(2, 7), (7, 4)];

#[derive(Clone, Copy, Debug)]
enum Use {
    None,
    Reference,
    WeakReference,
    Data,
    Function,
    Weak,
    Common,
}

/// How a run of objects gets onto the line.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Holder {
    Plain,
    Archive,
    Thin,
    ThinOfArchive,
    Whole,
    Lazy,
    Shared,
    AsNeeded,
}

#[derive(Debug)]
struct Case {
    uses: Vec<Vec<Use>>,
    /// Each takes that many of the objects after the first, which is plain.
    holders: Vec<(Holder, usize)>,
    group: Option<(usize, usize, bool)>,
    repeated: Option<usize>,
    required: Option<usize>,
}

fn cases() -> impl Strategy<Value = Case> {
    let one_use = prop_oneof![
        20 => Just(Use::None), 8 => Just(Use::Reference), 1 => Just(Use::WeakReference), 4 => Just(Use::Data),
        2 => Just(Use::Function), 1 => Just(Use::Weak), 2 => Just(Use::Common)
    ];
    let holder = prop_oneof![
        2 => Just(Holder::Plain), 8 => Just(Holder::Archive), 2 => Just(Holder::Thin), 1 => Just(Holder::ThinOfArchive),
        1 => Just(Holder::Whole), 2 => Just(Holder::Lazy), 1 => Just(Holder::Shared), 1 => Just(Holder::AsNeeded)
    ];
    let uses = prop::collection::vec(prop::collection::vec(one_use, SYMBOLS), OBJECTS);
    let holders = prop::collection::vec((holder, 1..5usize), OBJECTS);
    let group = prop::option::of((0..3usize, 2..4usize, any::<bool>()));
    (uses, holders, group, prop::option::of(0..3usize), prop::option::of(0..SYMBOLS))
        .prop_map(|(uses, holders, group, repeated, required)| Case { uses, holders, group, repeated, required })
}

/// Device code for each object, which exports `mark<number>`.
fn write_containers(project: &Project) {
    for number in 0..OBJECTS {
        let needed = DEVICE_NEEDS.iter().find(|pair| pair.0 == number).map_or(number, |pair| pair.1);
        project.write("mark.c", format!("extern void *mark{needed};\nvoid *mark{number} = &mark{needed};"));
        let device = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-fvisibility=protected"];
        project.run_tool("clang-22", &[&device[..], &["-flto", "-c", "mark.c"]].concat());
        let image = "--image=file=mark.o,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp";
        project.run_tool("llvm-offload-binary-22", &[image, "-o", &format!("{number}.bin")]);
    }
}

fn assemble(project: &Project, number: usize, uses: &[Use]) {
    let line = |(symbol, kind): (usize, &Use)| match kind {
        Use::None => String::new(),
        Use::Reference => format!(".quad s{symbol}\n"),
        Use::WeakReference => format!(".weak s{symbol}\n.quad s{symbol}\n"),
        Use::Data => format!(".globl s{symbol}\n.type s{symbol},@object\ns{symbol}: .quad 0\n.size s{symbol},8\n"),
        Use::Function => format!(".globl s{symbol}\n.type s{symbol},@function\ns{symbol}: .quad 0\n"),
        Use::Weak => format!(".weak s{symbol}\n.type s{symbol},@object\ns{symbol}: .quad 0\n"),
        Use::Common => format!(".comm s{symbol},8\n"),
    };
    let lines: String = uses.iter().enumerate().map(line).collect();
    let device = format!(".section .llvm.offloading,\"e\",@0x6fff4c0b\n.balign 8\n.incbin \"{number}.bin\"\n");
    project.write("object.s", format!(".section .note.GNU-stack\n.data\n.quad 0\n{lines}{device}"));
    project.run_tool("as", &["object.s", "-o", &format!("m{number}.o")]);
}

/// Returns the line, and the objects that went into shared libraries.
fn build_line(project: &Project, case: &Case, linker: &str) -> (Vec<String>, BTreeSet<usize>) {
    let (mut items, mut shared, mut next) = (Vec::<String>::new(), BTreeSet::new(), 1);
    for (index, &(holder, count)) in case.holders.iter().enumerate() {
        let numbers = next..OBJECTS.min(next + count);
        next = numbers.end;
        let objects = Vec::from_iter(numbers.clone().map(|number| format!("m{number}.o"))).join(" ");
        let name = format!("lib{index}.a");
        let shell = |command: String| project.run_tool("sh", &["-c", &format!("rm -f {name} in{name}; {command}")]);
        items.push(match (holder, linker) {
            _ if numbers.is_empty() => break,
            (Holder::Plain, _) => objects,
            (Holder::Lazy, "ld.lld-22" | "ld.mold") if case.group.is_none() => {
                format!("--start-lib {objects} --end-lib")
            }
            (Holder::Shared | Holder::AsNeeded, _) => {
                shell(format!("ld -shared -z muldefs {objects} -o {index}.so"));
                shared.extend(numbers);
                format!("{} ./{index}.so --no-as-needed", if holder == Holder::Shared { "" } else { "--as-needed" })
            }
            _ => {
                shell(match (holder, linker) {
                    (Holder::Thin, _) => format!("ar rcT {name} {objects}"),
                    (Holder::ThinOfArchive, "ld.bfd") => format!("ar rc in{name} {objects}; ar rcT {name} in{name}"),
                    _ => format!("ar rc {name} {objects}"),
                });
                if holder == Holder::Whole {
                    format!("--whole-archive {name} --no-whole-archive")
                } else {
                    format!("-l{index}")
                }
            }
        });
    }
    items.extend(case.repeated.and_then(|index| items.get(index).filter(|item| item.starts_with("-l")).cloned()));
    if let Some((start, length, is_script)) = case.group.filter(|group| group.0 < items.len()) {
        let inside = Vec::from_iter(items.drain(start..items.len().min(start + length))).join(" ");
        project.write("group.ld", format!("GROUP({inside})"));
        let fits_script = is_script && !inside.contains("--");
        items
            .insert(start, if fits_script { "group.ld".into() } else { format!("--start-group {inside} --end-group") });
    }
    items.extend(case.required.map(|symbol| format!("-u s{symbol}")));
    (items.join(" ").split_whitespace().map(String::from).collect(), shared)
}

fn check(linker: &str) {
    let project = Project::new(Target::GFX90A_22);
    write_containers(&project);
    let mut runner = TestRunner::deterministic();
    for _ in 0..if is_wide() { 150 } else { 12 } {
        let case = cases().new_tree(&mut runner).unwrap().current();
        case.uses.iter().enumerate().for_each(|(number, uses)| assemble(&project, number, uses));
        let (line, shared) = build_line(&project, &case, linker);
        let mut link = project.tool(shim_dir().join("clang-linker-wrapper"));
        link.arg(format!("--linker-path={linker}")).args(["-shared", "-z", "muldefs", "-Map=map", "-o", "app"]);
        let finished = link.args(["--device-linker=-z", "--device-linker=undefs", "-L.", "m0.o"]).args(&line).assert();
        let context =
            format!("{line:?}\n{}", Vec::from_iter(case.uses.iter().map(|uses| format!("{uses:?}"))).join("\n"));
        finished.append_context("case", context.clone()).success();

        let map = String::from_utf8(project.read("map")).unwrap();
        let mut expected: BTreeSet<_> = (0..OBJECTS).filter(|number| map.contains(&format!("m{number}.o"))).collect();
        for (user, needed) in DEVICE_NEEDS {
            expected.extend((expected.contains(&user) && !shared.contains(&needed)).then_some(needed));
        }
        let exported = images(project.join("app")).remove(0).exported();
        let linked: BTreeSet<_> = exported.iter().filter_map(|name| name.strip_prefix("mark")?.parse().ok()).collect();
        assert_eq!(linked, expected, "{context}");
    }
}

#[test]
fn as_gnu_ld() {
    check("ld.bfd");
}

#[test]
fn as_gold() {
    check("ld.gold");
}

#[test]
fn as_lld() {
    check("ld.lld-22");
}

#[test]
fn as_mold() {
    check("ld.mold");
}
