//! What stands in for an operation, and the conversions that such functions have in common.

pub struct Adaptor {
    /// What it does. With its types, that makes its name.
    pub purpose: String,
    /// Its parameters are `%a`, `%b` and `%c`.
    pub body: String,
    pub declarations: Vec<String>,
    /// Whether it touches no memory, so that a call whose result is unused can go.
    pub is_pure: bool,
}

/// The type in which the library computes with floats of this type, and the end of its functions' names for that.
pub fn library_type(float: &str) -> Option<(&'static str, &'static str)> {
    match float {
        "half" | "bfloat" | "float" => Some(("float", "f")),
        "double" => Some(("double", "")),
        _ => None,
    }
}

/// The IR that converts `value` with `instruction`, or with a no-op `bitcast` where the types are the same.
pub fn convert(result: &str, instruction: &str, value: &str, from: &str, to: &str) -> String {
    format!("{result} = {} {from} {value} to {to}\n", if from == to { "bitcast" } else { instruction })
}
