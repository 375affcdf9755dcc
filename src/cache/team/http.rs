//! Fetches or uploads one entry over HTTP. Requests have no timeout: the link stops waiting for them when its budget
//! runs out.

use crate::cache::envelope::Envelope;
use crate::cache::settings::Server;
use std::sync::{Arc, OnceLock};
use ureq::http::{Response, StatusCode};
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

pub const CONNECTIONS: usize = 64;

pub struct Failure {
    pub message: String,
    /// If false, later requests are likely to fail too.
    pub affects_one_entry: bool,
}

pub struct Client {
    pub server: Server,
    agent: OnceLock<Agent>,
}

impl Client {
    pub fn new(server: Server) -> Client {
        Client { server, agent: OnceLock::new() }
    }

    pub fn get(&self, name: &str) -> Result<Option<Envelope>, Failure> {
        let mut response = self.send(|agent| self.authorized(agent.get(self.url(name))).call())?;
        match response.status() {
            StatusCode::OK => match Envelope::read(name, response.body_mut().as_reader()) {
                Ok(None) => {
                    Err(Failure { message: "sent a damaged entry, which is ignored".into(), affects_one_entry: true })
                }
                envelope => envelope.map_err(|error| broken(error.into())),
            },
            StatusCode::NOT_FOUND => {
                drain(response);
                Ok(None)
            }
            status => Err(refused("a look-up", status)),
        }
    }

    pub fn put(&self, name: &str, envelope: &Envelope) -> Result<(), Failure> {
        let response = self.send(|agent| {
            self.authorized(agent.put(self.url(name))).content_type("application/octet-stream").send(envelope.bytes())
        })?;
        let status = response.status();
        drain(response);
        if status.is_success() { Ok(()) } else { Err(refused("an upload", status)) }
    }

    /// Tries twice, since a server may close an idle connection just as we use it again.
    fn send(&self, request: impl Fn(&Agent) -> Result<Response<Body>, ureq::Error>) -> Result<Response<Body>, Failure> {
        let agent = self.agent.get_or_init(|| agent_for(&self.server));
        request(agent).or_else(|_| request(agent)).map_err(broken)
    }

    /// Uses ccache's default layout, so that a server that is set up for ccache works unchanged.
    fn url(&self, name: &str) -> String {
        format!("{}/{}/{}", self.server.url, &name[..2], &name[2..])
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.server.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }
}

/// Follows no redirect and uses no proxy, so the token goes to the server alone.
fn agent_for(server: &Server) -> Agent {
    let is_secure = server.url[..6].eq_ignore_ascii_case("https:");
    let roots = if is_secure { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and builds in a fraction of aws-lc's time")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Agent::config_builder()
        .max_redirects(0)
        .proxy(None)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_idle_connections(CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .user_agent(concat!("offlink/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}

/// Reads and discards the body, so that the connection can be used again.
fn drain(mut response: Response<Body>) {
    let _ = response.body_mut().with_config().limit(64 << 10).read_to_vec();
}

fn broken(error: ureq::Error) -> Failure {
    let cause = match error {
        ureq::Error::Io(error) => error.to_string(),
        // The text of these errors may quote the server's answer, which could repeat the token.
        ureq::Error::Protocol(_) | ureq::Error::Http(_) => "its answer is not HTTP".into(),
        error => error.to_string(),
    };
    Failure { message: format!("does not work: {cause}"), affects_one_entry: false }
}

fn refused(request: &str, status: StatusCode) -> Failure {
    let advice = match status.as_u16() {
        300..=399 => " (redirects are not followed: give the final URL)",
        401 | 403 => " (check OFFLINK_REMOTE_CACHE_TOKEN; if it may only read, set OFFLINK_REMOTE_CACHE_READ_ONLY=on)",
        404 | 405 => " (check that the URL takes uploads, or set OFFLINK_REMOTE_CACHE_READ_ONLY=on)",
        413 => " (raise the server's limit on uploads)",
        _ => "",
    };
    let message = format!("answered {request} with {status}{advice}");
    Failure { message, affects_one_entry: status == StatusCode::PAYLOAD_TOO_LARGE }
}
