//! LLVM's math intrinsics. A back end keeps those that it has instructions for.

use super::adaptor::{Adaptor, convert, library_type};
use crate::device::abi::is_listed;
use crate::ffi::llvm::fast_math::APPROXIMATE_FUNCTIONS;
use crate::ffi::llvm::{Call, FloatOperation, Value};
use crate::select::Vendor;

/// Each has the name of its function in `<math.h>`.
const PLAIN: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow";
const OTHERS: &str = "powi sincos sincospi modf lround llround lrint llrint";
/// The intrinsics that AMD's back end compiles itself, for floats and halves.
const AMDS_OWN: &str = "exp exp2 exp10 log log2 log10";
/// It compiles these too, but only approximately: large angles lose their digits, and a negative base gives NaN.
const AMDS_APPROXIMATE: &str = "sin cos sincos pow";

pub fn adaptor(instruction: Value, call: Call, vendor: Vendor, major: u32, is_openmp: bool) -> Option<Adaptor> {
    let intrinsic = call.callee().as_global().filter(|callee| callee.name_starts_with("llvm."))?.name();
    let name = str::from_utf8(&intrinsic)
        .ok()?
        .split('.')
        .nth(1)
        .filter(|name| is_listed(PLAIN, name) || is_listed(OTHERS, name))?;
    let types: Vec<_> = call.arguments().map(Value::type_text).collect();
    let (lanes, float) = shape(types.first()?);
    library_type(float)?;
    // The vendors' libraries use these intrinsics only in their fast functions, which a library call would defeat.
    let function = instruction.function()?;
    if function.name_starts_with("__ocml_") || is_selected(name, float, instruction, vendor, major, is_openmp) {
        return None;
    }
    let mut writer = Writer { name, float, ..Writer::default() };
    writer.write(&types, lanes, &instruction.type_text())?;
    Some(Adaptor { purpose: name.into(), body: writer.body, declarations: writer.declarations, is_pure: true })
}

fn is_selected(name: &str, float: &str, call: Value, vendor: Vendor, major: u32, is_openmp: bool) -> bool {
    let is_relaxed = FloatOperation::new(call).is_some_and(|call| call.allows(APPROXIMATE_FUNCTIONS));
    let may_approximate = || {
        let is_unsafe = || call.function().and_then(|own| own.text_attribute("unsafe-fp-math")) == Some(b"true");
        is_relaxed && (major >= 22 || is_unsafe())
    };
    match (name, vendor) {
        // It becomes a few multiplications.
        ("powi", _) if call.inputs().last().is_some_and(|exponent| exponent.is_constant()) => true,
        ("lround" | "llround" | "lrint" | "llrint", Vendor::Amd) => major >= 22,
        _ if float == "double" => false,
        // HIP's `__sinf` is this intrinsic without any flag, once it is inlined. Its `sinf` calls the library.
        ("sin" | "cos" | "sincos", Vendor::Amd) if !is_openmp => true,
        (_, Vendor::Amd) => is_listed(AMDS_OWN, name) || is_relaxed && is_listed(AMDS_APPROXIMATE, name),
        ("sin" | "cos", _) => may_approximate(),
        ("tanh", _) => major >= 22 && may_approximate(),
        ("exp2", _) => major >= 22,
        _ => false,
    }
}

/// A vector's length, and the type of its elements. Any other type is its own element.
fn shape(text: &str) -> (Option<u32>, &str) {
    let vector = || text.strip_prefix('<')?.strip_suffix('>')?.split_once(" x ");
    vector().map_or((None, text), |(length, element)| (length.parse().ok(), element))
}

#[derive(Default)]
struct Writer<'a> {
    name: &'a str,
    /// The type of the operands' elements.
    float: &'a str,
    body: String,
    declarations: Vec<String>,
    values: usize,
}

impl Writer<'_> {
    fn write(&mut self, inputs: &[String], lanes: Option<u32>, result: &str) -> Option<()> {
        let is_pair = result.starts_with('{');
        let member = if is_pair { &inputs[0] } else { result };
        let mut members = vec!["poison".to_owned(); 1 + usize::from(is_pair)];
        for lane in 0..lanes.unwrap_or(1) {
            let mut operands = Vec::new();
            for (own, name) in inputs.iter().zip('a'..) {
                operands.push(match shape(own) {
                    (Some(_), element) => (element, self.value(format!("extractelement {own} %{name}, i32 {lane}"))),
                    (None, _) => (own.as_str(), format!("%{name}")),
                });
            }
            let element = shape(member).1;
            for (whole, value) in members.iter_mut().zip(self.compute(&operands, element)?) {
                *whole = match lanes {
                    Some(_) => self.value(format!("insertelement {member} {whole}, {element} {value}, i32 {lane}")),
                    None => value,
                };
            }
        }
        let mut whole = if is_pair { "poison".into() } else { members[0].clone() };
        for (index, value) in members.iter().enumerate().filter(|_| is_pair) {
            whole = self.value(format!("insertvalue {result} {whole}, {member} {value}, {index}"));
        }
        self.body += &format!("ret {result} {whole}\n");
        Some(())
    }

    /// The results for one lane, whose operands come with their types.
    fn compute(&mut self, operands: &[(&str, String)], result: &str) -> Option<Vec<String>> {
        let (name, float, (wide, suffix)) = (self.name, self.float, library_type(self.float)?);
        let mut widen = |(own, value): &(&str, String)| match *own == float {
            true => format!("{wide} {}", self.converted("fpext", value, own, wide)),
            false => format!("i32 {}", self.converted("sext", value, own, "i32")),
        };
        let arguments: Vec<_> = operands.iter().map(&mut widen).collect();
        let (x, in_llvm) = (&arguments[0], if wide == "float" { "f32" } else { "f64" });
        let mut call = |function: String| self.call(wide, &function, &arguments);
        let results = match name {
            "powi" => vec![call(format!("__powi{}f2", if wide == "float" { 's' } else { 'd' }))],
            "sincos" | "sincospi" => ["sin", "cos"].map(|own| call(name.replace("sincos", own) + suffix)).into(),
            "modf" => {
                let (whole, magnitude) = (call(format!("llvm.trunc.{in_llvm}")), call(format!("llvm.fabs.{in_llvm}")));
                let rest = self.value(format!("fsub {x}, {whole}"));
                let is_infinite = self.value(format!("fcmp oeq {wide} {magnitude}, 0x7FF0000000000000"));
                let rest = self.value(format!("select i1 {is_infinite}, {wide} 0.0, {wide} {rest}"));
                vec![
                    self.call(wide, &format!("llvm.copysign.{in_llvm}"), &[format!("{wide} {rest}"), x.clone()]),
                    whole,
                ]
            }
            "lround" | "llround" | "lrint" | "llrint" => {
                let rounded = call(format!("llvm.{}.{in_llvm}", name.trim_start_matches('l')));
                return Some(vec![self.converted("fptosi", &rounded, wide, result)]);
            }
            _ => vec![call(format!("{name}{suffix}"))],
        };
        Some(results.iter().map(|value| self.converted("fptrunc", value, wide, float)).collect())
    }

    fn call(&mut self, result: &str, function: &str, arguments: &[String]) -> String {
        let types = Vec::from_iter(arguments.iter().filter_map(|argument| argument.split(' ').next())).join(", ");
        self.declarations.push(format!("declare {result} @{function}({types})"));
        self.value(format!("call {result} @{function}({}) nounwind willreturn memory(none)", arguments.join(", ")))
    }

    fn converted(&mut self, instruction: &str, value: &str, from: &str, to: &str) -> String {
        let name = self.new_name();
        self.body += &convert(&name, instruction, value, from, to);
        name
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.new_name();
        self.body += &format!("{name} = {instruction}\n");
        name
    }

    fn new_name(&mut self) -> String {
        self.values += 1;
        format!("%v{}", self.values)
    }
}
