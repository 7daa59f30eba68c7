//! A fork as a child process. It talks over a loopback socket, so that a case may print what it likes.

use super::subject::SuiteSubject;
use crate::panics::panic_message;
use crate::small_json;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::panic::{self, AssertUnwindSafe};
use std::process::exit;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Instant, SystemTime};
use tickbench_abi::protocol::{ABI_VERSION, FORK_VARIABLE, Query, Reply, Request};
use tickbench_abi::timing::{Clock, serve};

static HOST: OnceLock<TcpStream> = OnceLock::new();
static LAST_PANIC: Mutex<Option<String>> = Mutex::new(None);

struct SystemClock(Instant, SystemTime);

impl Clock for SystemClock {
    fn now_ns(&self) -> f64 {
        self.0.elapsed().as_secs_f64() * 1e9
    }

    fn time_of_day_ns(&self) -> f64 {
        match self.1.elapsed() {
            Ok(later) => 1e9 * later.as_secs_f64(),
            Err(earlier) => -1e9 * earlier.duration().as_secs_f64(),
        }
    }

    /// The second figure of `schedstat` is the time spent on a run queue. The buffer is on the stack,
    /// so that the case's heap stays as the case left it.
    #[cfg(target_os = "linux")]
    fn waited_ns(&self) -> Option<u64> {
        use std::os::unix::fs::FileExt;
        thread_local!(static FIGURES: Option<std::fs::File> = std::fs::File::open("/proc/thread-self/schedstat").ok());
        let mut text = [0; 64];
        let length = FIGURES.with(|file| file.as_ref()?.read_at(&mut text, 0).ok())?;
        str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()
    }
}

pub(super) fn start(make: impl FnOnce() -> SuiteSubject) {
    join_host();
    guarded(|| {
        let mut subject = make();
        serve_until(&mut subject, |_| false);
        drop(subject.answer(Query::Close));
    });
    exit(0)
}

/// Joins the host, and serves it until it asks for the list of cases or for one of them.
pub fn wait_for_query() -> Query {
    join_host();
    serve_until(&mut SuiteSubject::default(), SuiteSubject::needs_catalogue).unwrap_or_else(|| exit(0))
}

/// Returns when the host closes the case, or hangs up, so that teardown runs after Ctrl-C too. The caller replies.
pub(super) fn serve_in_place(mut subject: SuiteSubject, opened: &Reply) {
    send(opened);
    guarded(|| {
        serve_until(&mut subject, |query| *query == Query::Close);
        drop(subject.answer(Query::Close));
    });
    // The body may have caught panics of its own.
    last_panic();
}

/// Takes the message of the latest panic on any thread, if there was one since the last call.
pub fn last_panic() -> Option<String> {
    LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// Tells the host why the case is over, and ends the fork.
pub fn fail(cause: String) -> ! {
    send(&Reply::Failed(cause));
    exit(1)
}

fn join_host() {
    // The command knows a suite by this name in its file, which LTO could otherwise fold into instructions.
    let Ok(address) = std::env::var(std::hint::black_box(FORK_VARIABLE)) else {
        eprintln!(
            "This is a tickbench suite. Run it with `tickbench run DIR`, where DIR holds its Cargo.toml."
        );
        exit(2);
    };
    match connect(&address) {
        Ok(stream) => HOST.get_or_init(|| stream),
        Err(cause) => {
            eprintln!("cannot reach the host: {cause}");
            exit(2);
        }
    };
    end_with_the_host();
    crate::heap::settle();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    super::entropy::begin_setup();
    panic::set_hook(Box::new(|info| {
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic_message(info))
    }));
}

/// If the host dies while a case spins, this ends the orphan. The kernel does it, since a thread that
/// watched for it would make glibc's `malloc` take locks that a plain program's does not.
#[cfg(target_os = "linux")]
fn end_with_the_host() {
    // SAFETY: this option takes a signal's number, and no pointer.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
}

/// If the host dies while a case spins, this ends the orphan: the host holds our stdin open.
#[cfg(not(target_os = "linux"))]
fn end_with_the_host() {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        exit(1);
    });
}

fn connect(address: &str) -> io::Result<TcpStream> {
    let (port, token) = address.split_once(' ').ok_or(io::ErrorKind::InvalidInput)?;
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().map_err(io::Error::other)?))?;
    stream.set_nodelay(true)?;
    stream.write_all(format!("{token} {ABI_VERSION}\n").as_bytes())?;
    Ok(stream)
}

/// Runs `work`. A panic that the case does not catch itself is reported, and ends the fork.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| fail(last_panic().unwrap_or_default()))
}

/// Replies to the host's last request.
pub fn send(reply: &Reply) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if matches!(reply, Reply::Opened(_)) {
        super::entropy::end_setup();
    }
    send_json(small_json::reply(reply));
}

/// The same for a reply that is JSON already, on one line.
pub fn send_json(reply: String) {
    let line = reply + "\n";
    // If the host has hung up, the next read shows it.
    let _ = HOST.get().map(|mut host| host.write_all(line.as_bytes()));
}

/// Returns the first query that is `for_caller`, or nothing if the host hangs up.
fn serve_until(subject: &mut SuiteSubject, for_caller: fn(&Query) -> bool) -> Option<Query> {
    let clock = SystemClock(Instant::now(), SystemTime::now());
    for line in BufReader::new(HOST.get().expect("start connects first")).lines().map_while(Result::ok) {
        let reply = match small_json::request(line.as_bytes()) {
            Ok(Request::Ask(query)) if for_caller(&query) => return Some(query),
            Ok(request) => {
                let serving = std::pin::pin!(serve(request, subject, &clock));
                let Poll::Ready(reply) = serving.poll(&mut Context::from_waker(Waker::noop())) else {
                    unreachable!("only JavaScript subjects ever wait")
                };
                reply
            }
            Err(error) => Reply::Failed(error.to_string()),
        };
        send(&reply);
    }
    None
}
