//! The device link: from each target's inputs to its image. `docs/internals/architecture.md` orders these modules.

mod abi;
mod codegen;
mod draft;
mod environment;
mod fingerprint;
mod finish;
mod plan;
mod program;
mod schedule;
mod settings;
mod target_link;

pub use environment::Environment;
pub use schedule::{RefusedOptions, run_worker};
pub use settings::Settings;

use crate::report::timing;
use crate::select::{Group, TargetId};
use crate::session::in_order;
use anyhow::{Context, Result};
use rayon::prelude::*;
use target_link::TargetLink;

pub struct LinkedImage {
    pub target: TargetId,
    pub bytes: Vec<u8>,
}

pub fn link(environment: &Environment, groups: &[Group]) -> Result<Vec<LinkedImage>> {
    let session = environment.session;
    if !session.options.overriding_images.is_empty() {
        let finished = |group: &Group| LinkedImage { target: group.target.clone(), bytes: group.inputs[0].code.into() };
        return Ok(groups.iter().map(finished).collect());
    }
    let for_target = |id: &TargetId| format!("linking for {id}");
    let plan = |group: &Group| {
        let planned = TargetLink::new(environment, group);
        let with_linker = planned.and_then(|link| Ok((finish::find_linker(environment, &link)?, link)));
        with_linker.with_context(|| for_target(&group.target))
    };
    let planned = timing::phase("plan parts", || in_order(groups.par_iter().map(plan).collect()))?;
    let (linkers, links): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
    Settings::warn_of_absent_targets(session.options, links.iter().map(|link| &link.id));
    for TargetLink { id, settings, program, .. } in &links {
        settings.warn_of_ready_made(id, program.ready_made_units().map(|unit| &*unit.input.origin));
        settings.warn_of_idle_controls(id);
        if settings.reports.prints_pipeline {
            codegen::print_pipeline(environment, id, settings)?;
        }
    }

    let parts = timing::phase("compile parts", || schedule::finish_parts(environment, &links))?;
    // Not in parallel, so that the messages keep their order.
    links.iter().zip(&parts).try_for_each(|(link, parts)| finish::report(environment, link, parts))?;

    let images = (&links, &linkers, &parts).into_par_iter().map(|(link, linker, parts)| {
        let bytes = finish::link_image(environment, link, linker, parts).with_context(|| for_target(&link.id))?;
        Ok(LinkedImage { target: link.id.clone(), bytes })
    });
    let images = timing::phase("link images", || in_order(images.collect()))?;
    for (link, image) in links.iter().zip(&images) {
        finish::resources::check(session, link, &image.bytes).with_context(|| for_target(&link.id))?;
    }
    groups
        .iter()
        .zip(&images)
        .for_each(|(group, image)| finish::warnings::of_unloadable_image(environment, group, &image.bytes));
    Ok(images)
}
