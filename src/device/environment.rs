//! What every step of a device link is given: the session, the tools, and the facts about the host's link.

use crate::host_link::HostLink;
use crate::session::Session;
use crate::toolchain::Toolchain;

pub struct Environment<'a> {
    pub session: &'a Session<'a>,
    pub toolchain: &'a Toolchain,
    pub host: &'a HostLink,
}
