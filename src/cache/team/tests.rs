//! Tests of the time budget, against a server that takes a chosen time for each request.

use super::*;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[derive(Default)]
struct Stored {
    entries: Mutex<HashMap<String, Vec<u8>>>,
    gets: AtomicUsize,
    gets_in_flight: AtomicUsize,
    most_gets_in_flight: AtomicUsize,
}

/// Longer than one budget on a busy machine, and shorter than two budgets.
const LONGEST: Duration = Duration::from_secs(3);
/// The delay of a distant server.
const ROUND_TRIP: Duration = Duration::from_millis(40);
const NEVER: Duration = Duration::from_secs(1000);
/// What a hit saves.
const WORTH: Duration = Duration::from_millis(100);

fn serve(get_time: Duration, put_time: Duration) -> String {
    serve_from(Arc::default(), get_time, put_time)
}

fn serve_from(entries: Arc<Stored>, get_time: Duration, put_time: Duration) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (mut stream, entries) = (BufReader::new(stream), entries.clone());
            thread::spawn(move || while answer_one(&mut stream, &entries, get_time, put_time).is_ok() {});
        }
    });
    url
}

fn answer_one(stream: &mut BufReader<TcpStream>, entries: &Stored, get: Duration, put: Duration) -> io::Result<()> {
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (method, path) = head.first().and_then(|line| line.split_once(' ')).ok_or(io::ErrorKind::UnexpectedEof)?;
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body)?;
    let gets = usize::from(method == "GET");
    entries.gets.fetch_add(gets, SeqCst);
    entries.most_gets_in_flight.fetch_max(entries.gets_in_flight.fetch_add(gets, SeqCst) + gets, SeqCst);
    thread::sleep(if method == "PUT" { put } else { get });
    entries.gets_in_flight.fetch_sub(gets, SeqCst);
    let mut entries = entries.entries.lock();
    let (status, body) = match method {
        "PUT" => ("201 Created", entries.insert(path.into(), body).unwrap_or_default()),
        _ => entries.get(path).map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body.clone())),
    };
    let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.get_mut().write_all(&[head.into_bytes(), body].concat())
}

fn team(url: &str) -> Arc<Team> {
    Team::new(Server { url: url.into(), token: None, is_read_only: false })
}

fn names(parts: u32) -> Vec<String> {
    (0..parts).map(|number| format!("{number:04}")).collect()
}

fn filled(parts: u32) -> Arc<Stored> {
    let sealed = |name: String| {
        (format!("/{}/{} HTTP/1.1", &name[..2], &name[2..]), Envelope::seal(&name, &name).unwrap().bytes().to_vec())
    };
    Arc::new(Stored { entries: Mutex::new(names(parts).into_iter().map(sealed).collect()), ..Stored::default() })
}

/// Uses the server as a link of `parts` parts does. Returns its hits, its uploads and whether it warned.
fn link(url: &str, parts: u32, compile_time: Duration) -> (usize, u64, bool) {
    let (team, names) = (team(url), names(parts));
    names.iter().for_each(|name| team.look_up(name.clone(), WORTH));
    // Threads that wait at the same time are charged once.
    let misses: Vec<_> = thread::scope(|scope| {
        let look = |share: &[String]| share.iter().filter(|name| team.answer(name).is_none()).cloned().collect();
        let threads: Vec<_> =
            names.chunks(names.len().div_ceil(8)).map(|share| scope.spawn(move || look(share))).collect();
        threads.into_iter().flat_map(|thread| -> Vec<_> { thread.join().unwrap() }).collect()
    });
    misses.iter().for_each(|name| team.upload(name.clone(), Envelope::seal(name, name).unwrap(), true));
    thread::sleep(compile_time);
    let uploads = team.finish();
    (names.len() - misses.len(), uploads, team.state.lock().has_warned)
}

#[test]
fn a_distant_server_takes_and_serves_all_of_a_large_link() {
    // One at a time the look-ups would take 12 s. The uploads take longer than the budget, but overlap the compile.
    let url = serve(ROUND_TRIP, Duration::from_millis(200));
    assert_eq!(link(&url, 300, Duration::from_secs(2)), (0, 300, false));
    assert_eq!(link(&url, 300, Duration::ZERO), (300, 0, false));
}

#[test]
fn look_ups_and_uploads_share_one_budget() {
    // In the first case nothing is answered. In the second, each look-up is in time but their sum is not. In the third,
    // the look-ups leave too little time for the uploads.
    let cases = [(NEVER, 100), (Duration::from_millis(500), 1000), (Duration::from_millis(1400), 10)];
    thread::scope(|scope| {
        for (get_time, parts) in cases {
            scope.spawn(move || {
                let (url, start) = (serve(get_time, NEVER), Instant::now());
                assert_eq!(link(&url, parts, Duration::ZERO), (0, 0, true));
                assert!(start.elapsed() < LONGEST, "{:?} with {parts} parts", start.elapsed());
            });
        }
    });
}

#[test]
fn hits_pay_for_a_wait_beyond_the_budget() {
    // 4,000 look-ups over 64 connections take 2.5 s, which is more than the budget.
    let stored = filled(4000);
    assert_eq!(link(&serve_from(stored.clone(), ROUND_TRIP, NEVER), 4000, Duration::ZERO), (4000, 0, false));
    assert_eq!(stored.gets.load(SeqCst), 4000);
    let in_flight = stored.most_gets_in_flight.load(SeqCst);
    assert!((CONNECTIONS / 2..=CONNECTIONS).contains(&in_flight), "{in_flight}");
}

#[test]
fn a_long_chain_of_callees_hits_to_its_end() {
    let team = team(&serve_from(filled(60), ROUND_TRIP, NEVER));
    for name in names(60) {
        team.look_up(name.clone(), WORTH);
        assert!(team.answer(&name).is_some(), "{name}");
    }
}

#[test]
fn hits_do_not_pile_up_a_larger_budget() {
    let team = team(&serve_from(filled(1), Duration::ZERO, NEVER));
    team.look_up("0000".into(), NEVER);
    assert!(team.answer("0000").is_some());
    assert!(team.state.lock().time_left() <= BUDGET);
}

#[test]
fn a_look_up_that_is_waited_for_goes_first_and_one_that_is_not_needed_is_dropped() {
    let team = team(&serve_from(filled(9000), ROUND_TRIP * 5, NEVER));
    names(9000).into_iter().for_each(|name| team.look_up(name, Duration::ZERO));
    assert!(team.answer_so_far("8998").is_none() && team.presence("8998") == Presence::Absent);
    assert!(team.answer("8999").is_some() && team.presence("8997") == Presence::Awaited);
    team.state.lock().gets.clear();
}
