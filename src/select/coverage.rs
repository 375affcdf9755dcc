//! Warnings about code that a device will lack. Such a program links, and fails only on that device.

use super::group::{Group, images_for};
use super::target_id::TargetId;
use crate::cli::Line;
use crate::image::kernel_name;
use crate::input::HostObject;
use crate::report::diagnostics::{self, some_of};
use anyhow::Result;
use std::collections::BTreeSet;

pub fn warn_of_unmatched_requests(groups: &[Group], requested_archs: &[String]) {
    // The driver passes `native` on as it is.
    for arch in requested_archs.iter().filter(|arch| *arch != "native") {
        let matches = |group: &Group| {
            let requested = TargetId::new(&group.target.triple, arch);
            requested.accepts(&group.target) && !group.target.processor.is_empty() || group.target.accepts(&requested)
        };
        if !groups.iter().any(matches) {
            diagnostics::warning(format_args!(
                "no input has device code for {arch}, only for {}: compile with --offload-arch={arch} too",
                some_of(groups.iter().map(|group| &group.target))
            ));
        }
    }
}

pub fn warn_of_missing_kernels(group: &Group, linked: &[&HostObject], line: &Line) -> Result<()> {
    let target = &group.target;
    let is_concerned = |object: &&&HostObject| {
        object.images.iter().any(|image| image.language.is_some_and(|own| group.languages.contains(&own)))
    };
    let (present, absent): (Vec<&HostObject>, Vec<_>) =
        linked.iter().filter(is_concerned).partition(|object| images_for(object, target).next().is_some());
    if absent.is_empty() {
        return Ok(());
    }
    // Another object may have the same template or inline function.
    let mut provided = BTreeSet::new();
    for object in present {
        provided.extend(object.offload_entries(line)?);
    }
    for object in absent {
        let missing = &object.offload_entries(line)? - &provided;
        if !missing.is_empty() {
            diagnostics::warning(format_args!(
                "{} has no device code for {target}, where the program will lack {}: compile it for {target} too",
                object.origin,
                some_of(missing.iter().map(|name| kernel_name(name)))
            ));
        }
    }
    Ok(())
}
