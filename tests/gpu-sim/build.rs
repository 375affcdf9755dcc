fn main() {
    // Once preloaded, a library of this name answers libomptarget's dlopen, even where a real driver is installed.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so");
}
