//! The environment variables of the cache.

use crate::cli::{parse_switch, path_in};
use crate::ffi;
use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;
use ureq::http::Uri;

const DEFAULT_LIMIT: ByteSize = ByteSize::gb(5);
const TOKEN_VARIABLE: &str = "OFFLINK_REMOTE_CACHE_TOKEN";

static TOKEN: LazyLock<Option<OsString>> = LazyLock::new(|| ffi::take_variable(TOKEN_VARIABLE));

/// Moves the team cache's token out of the environment, so that no child gets it. Call it before any thread starts.
pub fn hide_token() {
    LazyLock::force(&TOKEN);
}

/// The folder of the store and the compiled runtimes.
pub fn folder() -> Option<PathBuf> {
    path_in("OFFLINK_CACHE_DIR").or_else(|| Some(dirs::cache_dir()?.join("offlink")))
}

pub struct CacheSettings {
    pub is_on: bool,
    pub limit: u64,
    pub server: Option<Server>,
}

/// The team cache's server. It does not derive `Debug`, which would print the token.
pub struct Server {
    /// Has no trailing slash. It holds no secret, so messages may show it.
    pub url: String,
    pub token: Option<String>,
    pub is_read_only: bool,
}

impl CacheSettings {
    pub fn from_environment() -> Result<CacheSettings> {
        CacheSettings::parse(|name| if name == TOKEN_VARIABLE { TOKEN.clone() } else { env::var_os(name) })
    }

    fn parse(variables: impl Fn(&str) -> Option<OsString>) -> Result<CacheSettings> {
        let variables = Variables(variables);
        let is_on = variables.read("OFFLINK_CACHE", parse_switch)?.unwrap_or(true);
        if !is_on {
            // `OFFLINK_CACHE=off` must cure any trouble with the cache, so errors in the other variables are ignored.
            return Ok(CacheSettings { is_on, limit: variables.limit().unwrap_or(DEFAULT_LIMIT.0), server: None });
        }
        Ok(CacheSettings { is_on, limit: variables.limit()?, server: variables.server()? })
    }
}

struct Variables<F>(F);

impl<F: Fn(&str) -> Option<OsString>> Variables<F> {
    /// An empty variable counts as unset.
    fn read<T>(&self, name: &str, parse: fn(&str) -> Result<T>) -> Result<Option<T>> {
        let value = self.0(name).unwrap_or_default();
        let text = value.to_str().with_context(|| format!("{name} is not UTF-8"))?.trim();
        (!text.is_empty()).then(|| parse(text).with_context(|| name.to_owned())).transpose()
    }

    fn limit(&self) -> Result<u64> {
        Ok(self.read("OFFLINK_CACHE_SIZE", parse_size)?.unwrap_or(DEFAULT_LIMIT.0))
    }

    fn server(&self) -> Result<Option<Server>> {
        let Some(url) = self.read("OFFLINK_REMOTE_CACHE", parse_url)? else { return Ok(None) };
        let token = self.read(TOKEN_VARIABLE, parse_token)?;
        let is_read_only = self.read("OFFLINK_REMOTE_CACHE_READ_ONLY", parse_switch)?.unwrap_or(false);
        Ok(Some(Server { url, token, is_read_only }))
    }
}

pub fn parse_size(text: &str) -> Result<u64> {
    // Zero is refused, since some caches read it as "no limit" and others as "keep nothing".
    let size = text.parse::<ByteSize>().ok().filter(|size| size.0 > 0);
    Ok(size.with_context(|| format!("expected a size above zero, such as 500M or 20GiB, not {text:?}"))?.0)
}

/// Its errors do not repeat the URL, which may hold a secret.
fn parse_url(text: &str) -> Result<String> {
    ensure!(
        !text.contains(['@', '?', '#', '|']),
        "the URL may hold no user, password, query or attribute: put a token in {TOKEN_VARIABLE}"
    );
    let is_usable = |url: Uri| {
        let (Some(host), Some(authority)) = (url.host(), url.authority()) else { return false };
        let has_valid_port = authority == host || url.port_u16().is_some();
        matches!(url.scheme_str(), Some("http" | "https")) && !host.is_empty() && has_valid_port
    };
    ensure!(text.parse().is_ok_and(is_usable), "expected a URL such as https://HOST[:PORT]/FOLDER");
    Ok(text.trim_end_matches('/').to_owned())
}

fn parse_token(text: &str) -> Result<String> {
    ensure!(text.bytes().all(|byte| byte.is_ascii_graphic()), "a token is printable ASCII without spaces");
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(set: &[(&str, &str)]) -> Result<CacheSettings> {
        CacheSettings::parse(|name| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [("", 5_000_000_000), ("500M", 500_000_000), ("1.5 gb", 1_500_000_000), ("2GiB", 2 << 30)]
        {
            assert_eq!(parse(&[("OFFLINK_CACHE_SIZE", text)]).unwrap().limit, bytes, "{text}");
        }
    }

    #[test]
    fn a_server_is_read_with_its_token_and_mode() {
        let set = [
            ("OFFLINK_REMOTE_CACHE", "https://[::1]:8443/cache/"),
            (TOKEN_VARIABLE, "abc=\r\n"),
            ("OFFLINK_REMOTE_CACHE_READ_ONLY", "True"),
        ];
        let Server { url, token, is_read_only } = parse(&set).unwrap().server.unwrap();
        assert_eq!((url.as_str(), token.as_deref(), is_read_only), ("https://[::1]:8443/cache", Some("abc="), true));
    }

    #[test]
    fn a_malformed_variable_is_named_but_no_secret_is_shown() {
        let urls = ["secret", "ftp://secret", "http://me:secret@host", "http://host/?t=secret", "http://me:secret"];
        let others = [
            ("OFFLINK_CACHE", "maybe"),
            ("OFFLINK_CACHE_SIZE", "big"),
            ("OFFLINK_CACHE_SIZE", "0"),
            ("OFFLINK_CACHE_SIZE", "-1G"),
            (TOKEN_VARIABLE, "secret\nHost: other"),
            ("OFFLINK_REMOTE_CACHE_READ_ONLY", "2"),
        ];
        for (name, value) in urls.map(|url| ("OFFLINK_REMOTE_CACHE", url)).into_iter().chain(others) {
            let error = parse(&[(name, value), ("OFFLINK_REMOTE_CACHE", "http://host")]).err().expect(value);
            let message = format!("{error:#}");
            assert!(message.starts_with(&format!("{name}: ")) && !message.contains("secret"), "{message}");
            assert!(!parse(&[("OFFLINK_CACHE", "off"), (name, value)]).unwrap().is_on);
        }
    }
}
