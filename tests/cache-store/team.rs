//! The team cache, against nginx. The time that a bad server may cost is tested in `src/cache/team/`.

use crate::common::files_under;
use crate::common::project::stderr_of;
use crate::common::{Target, follow, page};
use crate::nginx::{Nginx, TOKEN};
use crate::program::{PARTS, Program};
use std::fs;
use std::net::{TcpListener, TcpStream};

const READ_ONLY: (&str, &str) = ("OFFLINK_REMOTE_CACHE_READ_ONLY", "on");

#[test]
fn a_part_that_one_machine_compiled_serves_the_others() {
    let (program, server) = (Program::new(Target::CPU_22), Nginx::start(""));
    program.link_with(&server.variables(&[READ_ONLY])).reuses(0).is_quiet();
    assert_eq!([server.served("GET 404"), server.served("PUT")], [PARTS, 0]);

    program.forget();
    program.link_with(&server.variables(&[])).reuses(0).is_quiet();
    assert_eq!(server.parts().len(), PARTS);
    assert_eq!(program.json(&["stats"])["uploads"], PARTS);
    assert_eq!(server.entries().len(), 2 * PARTS, "each part has a shortcut");

    program.forget();
    program.link_with(&server.variables(&[])).reuses(PARTS).is_quiet();
    program.target.run(program.path(), "app").assert().success();
    let stats = program.json(&["stats"]);
    assert_eq!(["hits", "team_hits", "parts", "misses"].map(|field| &stats[field]), [PARTS, PARTS, PARTS, 0]);

    // The hits were kept here.
    program.link_with(&server.variables(&[])).reuses(PARTS).is_quiet();
    assert_eq!([server.served("GET 200"), server.served("PUT")], [PARTS, PARTS]);

    let no_store = server.variables(&[("OFFLINK_CACHE_DIR", "main.c"), READ_ONLY]);
    program.link_with(&no_store).reuses(PARTS).warns_once("cannot use the cache");
}

#[test]
fn https_needs_a_trusted_certificate() {
    let (program, server) = (Program::new(Target::CPU_22), Nginx::start_with_tls());
    program.link_with(&server.variables(&[])).reuses(0).warns_once("does not work");
    assert_eq!(server.served(""), 0);
    let certificate = server.path("cert.pem");
    for reused in [0, PARTS] {
        program.forget();
        let trusting = server.variables(&[("SSL_CERT_FILE", certificate.to_str().unwrap())]);
        program.link_with(&trusting).reuses(reused).is_quiet();
    }
}

#[test]
fn wrong_entries_are_refused_and_repaired() {
    let (program, server) = (Program::new(Target::CPU_22), Nginx::start(""));
    program.link_with(&server.variables(&[]));
    let entries = server.parts();
    fs::copy(&entries[2], &entries[0]).unwrap();
    fs::write(&entries[1], "<html>Please log in</html>").unwrap();
    program.forget();
    program.link_with(&server.variables(&[])).reuses(1).warns_once("sent a damaged entry, which is ignored");
    program.forget();
    program.link_with(&server.variables(&[])).reuses(PARTS).is_quiet();
}

#[test]
fn a_server_that_refuses_costs_one_warning() {
    let program = Program::new(Target::CPU_22);
    let cases = [
        ("", "wrong", "401 Unauthorized (check OFFLINK_REMOTE_CACHE_TOKEN;"),
        ("return 500;", TOKEN, "500 Internal Server Error"),
        ("return 444;", TOKEN, "does not work"),
        ("return 200 $http_authorization;", TOKEN, "sent a damaged entry, which is ignored"),
        ("limit_except GET { deny all; }", TOKEN, "an upload with 403 Forbidden"),
        ("client_max_body_size 1;", TOKEN, "raise the server's limit"),
    ];
    for (directives, token, warning) in cases {
        let server = Nginx::start(directives);
        program.forget();
        let report = program.link_with(&server.variables(&[("OFFLINK_REMOTE_CACHE_TOKEN", token)])).reuses(0);
        report.warns_once(warning);
        assert!(!report.0.contains(token), "{}", report.0);
    }
}

#[test]
fn a_dead_or_slow_server_costs_one_warning() {
    let program = Program::new(Target::CPU_22);
    // The near end of a connection is a port of ours on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let dead = format!("http://{}", connection.local_addr().unwrap());
    program.link_with(&[("OFFLINK_REMOTE_CACHE", &dead)]).reuses(0).warns_once("Connection refused");

    let (trickling, frozen) = (Nginx::start("limit_rate 10;"), Nginx::start(""));
    frozen.freeze();
    for server in [trickling, frozen] {
        program.forget();
        program.link_with(&server.variables(&[])).reuses(0).warns_once("is too slow; linking without it");
    }
}

#[test]
fn the_token_reaches_no_other_host() {
    let program = Program::new(Target::CPU_22);
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let elsewhere = format!("http://{}", other.local_addr().unwrap());
    let server = Nginx::start(&format!("return 307 {elsewhere}$uri;"));
    let proxies = ["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, elsewhere.as_str()));
    let variables = server.variables(&[&proxies[..], &[("NO_PROXY", ""), ("no_proxy", "")]].concat());
    program.link_with(&variables).reuses(0).warns_once("redirects are not followed");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[test]
fn the_token_reaches_no_log_no_file_and_no_child() {
    let (program, server) = (Program::new(Target::CPU_22), Nginx::start(""));
    program.write_script("nosy-ld", "env >> environment; exec ld.lld-22 \"$@\"");
    program.compile_host("plain.c", "int main(void) {}", &[]);
    let nosy = format!("--ld-path={}", program.join("nosy-ld").display());
    let mut commands = [
        program.link_to("app"),
        program.link_to("saved"),
        program.link(&["plain.o", &nosy]),
        program.cache_command(&["stats", "--json"]),
    ];
    commands[0].args([&nosy, "-Wl,--wrapper-verbose,--time,--time-trace=trace"]);
    commands[1].arg("-Wl,--save-temps");
    for (index, command) in commands.iter_mut().enumerate() {
        let finished = command.envs(server.variables(&[])).assert().success();
        program.write(&format!("stdout{index}"), &finished.get_output().stdout);
        program.write(&format!("stderr{index}"), stderr_of(finished));
    }
    assert_eq!(server.parts().len(), PARTS);
    assert!(String::from_utf8_lossy(&program.read("environment")).matches("OFFLINK_REMOTE_CACHE=").count() >= 2);
    for file in files_under(program.path()).into_iter().chain(server.entries()) {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(TOKEN), "{}", file.display());
    }
}

#[test]
fn the_guide_for_teams_can_be_followed() {
    let server = Nginx::start("");
    follow(&page("guides/team.md"), &server.variables(&[]));
    assert_eq!(server.served("PUT"), 1);
}
