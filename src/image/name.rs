//! Kernel names as the user wrote them.

use crate::report::diagnostics::demangle_briefly;

/// Starts the symbol of each OpenMP kernel.
pub const KERNEL_PREFIX: &str = "__omp_offloading_";

/// For OpenMP, the function and the line. Any other symbol is only demangled.
pub fn kernel_name(symbol: &[u8]) -> String {
    let in_source = || {
        let (function, line) = function_and_line(str::from_utf8(symbol).ok()?)?;
        let line = match line.split_once('_') {
            Some((line, count)) => format!("{line} #{}", count.parse::<u32>().ok()?.checked_add(1)?),
            None => line.to_owned(),
        };
        Some(format!("{} line {line}", demangle_briefly(function.as_bytes())))
    };
    in_source().unwrap_or_else(|| demangle_briefly(symbol))
}

/// As `kernel_name`, but a region that the compiler has outlined goes by the function or kernel that holds it.
pub fn function_name(symbol: &[u8]) -> String {
    let made_up = ["_debug__", "_omp_outlined", ".omp_outlined", "..omp_par", "_$_"];
    let start = made_up.iter().filter_map(|word| memchr::memmem::find(symbol, word.as_bytes())).min();
    kernel_name(&symbol[..start.filter(|&start| start > 0).unwrap_or(symbol.len())])
}

/// The symbol of the function that holds an OpenMP kernel, or any other kernel's own. Unlike an OpenMP kernel's
/// symbol, it stays the same after an edit and in another checkout.
pub fn function_of(symbol: &str) -> &str {
    function_and_line(symbol).map_or(symbol, |(function, _)| function)
}

/// Splits `__omp_offloading_<device>_<inode>_<function>_l<line>`. Later kernels of a line end in `_<count>`.
fn function_and_line(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix(KERNEL_PREFIX)?.splitn(3, '_').nth(2)?.rsplit_once("_l")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_those_of_the_source() {
        assert_eq!(kernel_name(b"__omp_offloading_fe00_98c396_add_lanes_l12"), "add_lanes line 12");
        assert_eq!(kernel_name(b"__omp_offloading_fe00_98c396__ZN2ns4fillIfEEvPT__l7_1"), "ns::fill<float> line 7 #2");
        assert_eq!(kernel_name(b"__omp_offloading_fe00_98c396__QMheatPstep_l9"), "heat::step line 9");
        assert_eq!(function_name(b"__omp_offloading_fe00_98c396_main_l4_debug___omp_outlined"), "main line 4");
        assert_eq!(kernel_name(b"_Z5saxpyifPfS_"), "saxpy");
        assert_eq!(kernel_name(b"__omp_offloading_odd"), "__omp_offloading_odd");
    }
}
