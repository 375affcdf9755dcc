//! Classifies constants by the relocations that they need.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::global::Global;
use super::library::api;
use super::value::Value;

pub enum ConstantKind<'m> {
    Global(Global<'m>),
    /// Data, an aggregate, or an offset or cast of its operand. An address in it needs one ordinary relocation.
    Plain,
    /// Any other expression, such as the difference of two addresses.
    Arithmetic,
    /// The address of a label in this function.
    Label(Global<'m>),
    /// Such as `dso_local_equivalent`, `no_cfi` and `ptrauth`, and whatever a later release adds.
    Other,
}

impl<'m> Value<'m> {
    /// None if it is no constant.
    pub fn constant_kind(self) -> Option<ConstantKind<'m>> {
        let (api, raw) = (api(), self.raw);
        // SAFETY: the value is live, and each query follows the test of its class.
        self.is_constant().then(|| unsafe {
            match api.LLVMGetValueKind(raw) {
                LLVMFunctionValueKind
                | LLVMGlobalVariableValueKind
                | LLVMGlobalAliasValueKind
                | LLVMGlobalIFuncValueKind => ConstantKind::Global(Global(self)),
                LLVMBlockAddressValueKind => {
                    ConstantKind::Label(Global::from_raw(api.LLVMGetBlockAddressFunction(raw)))
                }
                LLVMConstantExprValueKind => match api.LLVMGetConstOpcode(raw) {
                    LLVMGetElementPtr if self.operands().skip(1).all(|index| index.operands().next().is_none()) => {
                        ConstantKind::Plain
                    }
                    LLVMAddrSpaceCast | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr => ConstantKind::Plain,
                    _ => ConstantKind::Arithmetic,
                },
                LLVMConstantArrayValueKind | LLVMConstantStructValueKind | LLVMConstantVectorValueKind => {
                    ConstantKind::Plain
                }
                _ if self.operands().next().is_none() => ConstantKind::Plain,
                _ => ConstantKind::Other,
            }
        })
    }
}
