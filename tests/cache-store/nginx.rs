//! Debian's nginx with WebDAV, on loopback.

use crate::common::files_under;
use crate::common::{scratch, tool};
use crate::program::wait_until;
use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use tempfile::TempDir;

pub const TOKEN: &str = "s3cret-t0ken";

pub struct Nginx {
    process: Child,
    folder: TempDir,
    pub url: String,
}

impl Nginx {
    /// Serves `/cache/` to those who have the token. `directives` go into that location.
    pub fn start(directives: &str) -> Nginx {
        Nginx::start_in(scratch(), false, directives)
    }

    /// With a certificate of its own making.
    pub fn start_with_tls() -> Nginx {
        let folder = scratch();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
            -subj /CN=cache -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        tool("openssl", folder.path()).args(request.split(' ')).assert().success();
        Nginx::start_in(folder, true, "")
    }

    fn start_in(folder: TempDir, has_tls: bool, directives: &str) -> Nginx {
        let (scheme, tls) = if has_tls {
            ("https", "ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem")
        } else {
            ("http", "")
        };
        let temporaries =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path temp;")).concat();
        // Another test may take the port between our choice and nginx's start.
        for _attempt in 0..3 {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            // Without a master process nginx stays the user that started it, even root.
            let configuration = format!(
                "daemon off; master_process off; pid pid; events {{}}
                http {{ {temporaries} log_format brief '$request_method $status $uri'; access_log log brief;
                  server {{ listen {address} {tls}; root data;
                    location /cache/ {{
                      if ($http_authorization != 'Bearer {TOKEN}') {{ return 401; }}
                      dav_methods PUT; create_full_put_path on; {directives}
                }} }} }}"
            );
            fs::write(folder.path().join("nginx.conf"), configuration).unwrap();
            let mut nginx = Command::new("/usr/sbin/nginx");
            nginx.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "errors"]);
            let mut process = nginx.spawn().expect("nginx is missing: run scripts/setup");
            let is_listening = || folder.path().join("pid").exists();
            wait_until(|| is_listening() || process.try_wait().unwrap().is_some());
            if is_listening() {
                return Nginx { process, folder, url: format!("{scheme}://{address}/cache/") };
            }
            process.wait().unwrap();
        }
        panic!("nginx does not start:\n{}", fs::read_to_string(folder.path().join("errors")).unwrap())
    }

    /// What a link needs to use this server, and `more`.
    pub fn variables<'a>(&'a self, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        [&[("OFFLINK_REMOTE_CACHE", self.url.as_str()), ("OFFLINK_REMOTE_CACHE_TOKEN", TOKEN)], more].concat()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        files_under(&self.path("data"))
    }

    pub fn parts(&self) -> Vec<PathBuf> {
        self.entries().into_iter().filter(|entry| entry.extension().unwrap() == "part").collect()
    }

    /// How many requests for parts so far had this method and status, as in `GET 404`, or only this method.
    pub fn served(&self, request: &str) -> usize {
        let log = fs::read_to_string(self.path("log")).unwrap();
        log.lines().filter(|line| line.starts_with(request) && line.ends_with(".part")).count()
    }

    /// The kernel still accepts its connections, but nothing answers.
    pub fn freeze(&self) {
        tool("kill", self.folder.path()).args(["-STOP", &self.process.id().to_string()]).assert().success();
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
