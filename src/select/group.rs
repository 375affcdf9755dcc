//! The device code that is linked for one target.

use super::target_id::TargetId;
use crate::format::offload_binary::{Image, Language};
use crate::input::HostObject;
use std::collections::BTreeSet;

pub struct Group {
    pub target: TargetId,
    /// The languages whose runtimes get the image.
    pub languages: BTreeSet<Language>,
    /// In the order of the line.
    pub inputs: Vec<DeviceInput>,
}

#[derive(Clone)]
pub struct DeviceInput {
    pub origin: String,
    /// Bitcode or a ready-made object.
    pub code: &'static [u8],
    pub features: Vec<&'static str>,
    /// Whether it is linked only if device code needs one of its symbols.
    pub is_lazy: bool,
}

/// The object's images whose code runs on the target.
pub fn images_for<'a>(object: &'a HostObject, target: &TargetId) -> impl Iterator<Item = &'a Image<'static>> {
    object.images.iter().filter(|image| target.accepts(&TargetId::of(image)))
}

pub fn device_inputs(object: &HostObject, target: &TargetId, is_lazy: bool) -> Vec<DeviceInput> {
    let input = |image: &Image<'static>| DeviceInput {
        origin: object.origin.clone(),
        code: image.payload,
        features: image.features.clone(),
        is_lazy,
    };
    images_for(object, target).map(input).collect()
}
