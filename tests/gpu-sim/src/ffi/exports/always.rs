//! Exports calls that only return a status.

/// `Status` is the type of that name where the macro is used, since CUDA and HSA each have their own.
macro_rules! always {
    ($status:expr => $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            $status
        }
    )*};
}

pub(super) use always;
