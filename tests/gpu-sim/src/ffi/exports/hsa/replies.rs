//! How HSA's calls answer: with a status, through a pointer, or by calling back.

use std::ffi::c_void;

use crate::ffi::exports::parameters::Out;

/// `hsa_status_t`
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct Status(u32);

pub const SUCCESS: Status = Status(0);
pub const ERROR: Status = Status(0x1000);
pub const INVALID_ARGUMENT: Status = Status(0x1001);
pub const OUT_OF_RESOURCES: Status = Status(0x1008);
pub const INVALID_SYMBOL_NAME: Status = Status(0x1013);

pub fn give<T>(result: Out<T>, value: T) -> Status {
    result.write(value);
    SUCCESS
}

/// Gives out a handle to `value`, which is never freed.
pub fn give_leaked<T>(result: Out<&'static T>, value: T) -> Status {
    give(result, Box::leak(Box::new(value)))
}

/// The value of an attribute, whose type depends on the attribute.
pub enum Answer<'a> {
    Flag(bool),
    Word(u32),
    Long(u64),
    Bytes(&'a [u8]),
    /// A NUL follows it.
    Text(&'a str),
}

/// # Safety
/// `result` has room for the answer.
pub unsafe fn reply(result: *mut c_void, answer: Option<Answer>) -> Status {
    let bytes = match answer {
        None => return INVALID_ARGUMENT,
        Some(Answer::Flag(flag)) => vec![flag.into()],
        Some(Answer::Word(word)) => word.to_ne_bytes().into(),
        Some(Answer::Long(long)) => long.to_ne_bytes().into(),
        Some(Answer::Bytes(bytes)) => bytes.into(),
        Some(Answer::Text(text)) => [text.as_bytes(), &[0]].concat(),
    };
    // SAFETY: the caller vouches for the room.
    unsafe { result.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    SUCCESS
}

pub type Visitor = extern "C" fn(u64, *mut c_void) -> Status;

pub fn visit(handles: impl IntoIterator<Item = u64>, visitor: Visitor, data: *mut c_void) -> Status {
    handles.into_iter().map(|handle| visitor(handle, data)).find(|&status| status != SUCCESS).unwrap_or(SUCCESS)
}
