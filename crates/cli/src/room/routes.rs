//! A room over HTTP. Pages hold a request open until there is news. A refusal that is final comes as
//! a JSON `Err`; a failed request is one that the page should send again.

use super::journal::{Event, Journal, Opening};
use super::ledger::Ledger;
use crate::http::{LONG_POLL, bad_request};
use crate::site_files::SiteFile;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tickbench_exchange::relay::TOKEN_HEADER;
use tickbench_exchange::room::{Board, Direction, Listening, MAX_REQUEST_BYTES, News, Telling};
use tickbench_exchange::room_record;
use tickbench_report::compose::room::sections;
use tickbench_report::render::{Format, render};
use tokio::sync::watch;

const RATE_WINDOW: Duration = Duration::from_secs(10);
const MOST_DEEDS_IN_WINDOW: u32 = 20;
const MAX_DEVICE_BYTES: u64 = 4 << 20;
const MAX_JOURNAL_BYTES: u64 = 128 << 20;

type Answer = Result<Vec<u8>, (StatusCode, String)>;

pub struct Room {
    opening: Opening,
    attendees_url: String,
    books: Mutex<Books>,
    /// The journal's length after the presenter's last direction, and after the last event of any kind.
    /// As versions, they stay right across a restart.
    directed: watch::Sender<usize>,
    changed: watch::Sender<usize>,
}

struct Books {
    ledger: Ledger,
    journal: Journal,
    /// By attendee.
    usage: BTreeMap<usize, Usage>,
}

struct Usage {
    window_start: Instant,
    deeds_in_window: u32,
    bytes: u64,
}

impl Books {
    fn usage(&mut self, number: usize) -> &mut Usage {
        self.usage.entry(number).or_insert(Usage {
            window_start: Instant::now(),
            deeds_in_window: 0,
            bytes: 0,
        })
    }
}

impl Usage {
    fn has_time_for_another(&mut self, now: Instant) -> bool {
        if now >= self.window_start + RATE_WINDOW {
            (self.window_start, self.deeds_in_window) = (now, 0);
        }
        self.deeds_in_window += 1;
        self.deeds_in_window <= MOST_DEEDS_IN_WINDOW
    }
}

impl Room {
    pub fn new(opening: Opening, attendees_url: String, ledger: Ledger, journal: Journal) -> Room {
        let version = journal.length_bytes as usize;
        let books = Mutex::new(Books { ledger, journal, usage: BTreeMap::new() });
        Room {
            opening,
            attendees_url,
            books,
            directed: watch::Sender::new(version),
            changed: watch::Sender::new(version),
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An event is on disk before anyone hears of it. Returns its size there.
    fn enter(&self, books: &mut Books, event: Event) -> Result<u64, String> {
        let is_direction = matches!(event, Event::Directed(_));
        if !is_direction && books.journal.length_bytes > MAX_JOURNAL_BYTES {
            return Err("the room is full: it holds 128 MiB".into());
        }
        books.ledger.allows(&event)?;
        let bytes = books.journal.append(&event).map_err(|error| format!("{error:#}"))?;
        books.ledger.apply(event)?;
        self.changed.send_replace(books.journal.length_bytes as usize);
        if is_direction {
            self.directed.send_replace(books.journal.length_bytes as usize);
        }
        Ok(bytes)
    }

    fn admit(&self, device: &str) -> Result<usize, String> {
        let mut books = self.books();
        if books.ledger.number_of(device)?.is_none() {
            self.enter(&mut books, Event::Joined(device.to_owned()))?;
        }
        books.ledger.number_of(device)?.ok_or("the device did not join".into())
    }
}

fn parse<In: DeserializeOwned>(body: &[u8]) -> Result<In, (StatusCode, String)> {
    serde_json::from_slice(body).map_err(bad_request)
}

fn answer(outcome: Result<impl Serialize, String>) -> Answer {
    serde_json::to_vec(&outcome).map_err(bad_request)
}

/// The version, once it is not the one that was seen, or after a while.
async fn next_version(versions: &watch::Sender<usize>, seen: Option<usize>) -> usize {
    let mut receiver = versions.subscribe();
    drop(tokio::time::timeout(LONG_POLL, receiver.wait_for(|version| Some(*version) != seen)).await);
    *versions.borrow()
}

async fn follow(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let Listening { device, seen } = parse(&body)?;
    let news = async {
        room.admit(&device)?;
        let version = next_version(&room.directed, seen).await;
        // It may have been removed meanwhile.
        let number = room.admit(&device)?;
        let ledger = &room.books().ledger;
        Ok(News { version, stage: ledger.stage.clone(), name: ledger.name_of(number), board: None })
    };
    answer(news.await)
}

async fn tell(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let Telling { device, deed } = parse(&body)?;
    let number = match room.admit(&device) {
        Ok(number) => number,
        Err(cause) => return answer(Err::<(), _>(cause)),
    };
    let mut books = room.books();
    if !books.usage(number).has_time_for_another(Instant::now()) {
        return Err((StatusCode::TOO_MANY_REQUESTS, "a device may send 20 things in 10 seconds".into()));
    }
    if books.usage(number).bytes > MAX_DEVICE_BYTES {
        return answer(Err::<(), _>("a device may send 4 MiB in all".into()));
    }
    let entered = room.enter(&mut books, Event::Did(number, deed));
    answer(entered.map(|bytes| books.usage(number).bytes += bytes))
}

async fn watch_board(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let version = next_version(&room.changed, parse::<Listening>(&body)?.seen).await;
    let ledger = &room.books().ledger;
    let tally = ledger.stage.as_ref().map(|stage| ledger.tally(&stage.topic)).unwrap_or_default();
    let board = Board {
        attendees_url: room.attendees_url.clone(),
        attendees: ledger.names(),
        votes: tally.poll.iter().flat_map(|poll| &poll.votes).map(|(_, count)| count).sum(),
        results: tally.devices.len(),
        sections: sections(&tally),
    };
    answer(Ok(News { version, stage: ledger.stage.clone(), name: String::new(), board: Some(board) }))
}

async fn direct(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let direction: Direction = parse(&body)?;
    answer(room.enter(&mut room.books(), Event::Directed(direction)).map(drop))
}

/// The body is `"record"`, or the name of a report's format.
async fn export(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let (format, ledger): (String, _) = (parse(&body)?, &room.books().ledger);
    let (head, tallies) = (room_record::head(ledger.title(), room.opening.opened_unix_ms), ledger.tallies());
    answer(match format.as_str() {
        "record" => Ok(room_record::write(&head, &tallies)),
        name => {
            Format::parse(name).and_then(|format| render(format, &room_record::report(&head, &tallies), None))
        }
    })
}

/// It runs before the body is read. No other site can send the header, since we answer no preflight.
async fn ask_for_secret(State(secrets): State<Vec<String>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(TOKEN_HEADER);
    match secrets.iter().any(|secret| given.is_some_and(|given| given == secret)) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "this address lacks the room's secret: scan the code again")
            .into_response(),
    }
}

pub fn routes(room: Room, suite: Option<(&str, SiteFile)>) -> Router {
    let presenter = room.opening.presenter_secret.clone();
    let anyone = vec![room.opening.attendee_secret.clone(), presenter.clone()];
    let mut for_anyone = Router::new().route("/room/follow", post(follow)).route("/room/tell", post(tell));
    if let Some((name, file)) = suite {
        let file = Arc::new(file);
        for_anyone = for_anyone
            .route(&format!("/{name}"), get(async move |headers: HeaderMap| file.respond(&headers)));
    }
    Router::new()
        .route("/room/watch", post(watch_board))
        .route("/room/direct", post(direct))
        .route("/room/export", post(export))
        .route_layer(from_fn_with_state(vec![presenter], ask_for_secret))
        .merge(for_anyone.route_layer(from_fn_with_state(anyone, ask_for_secret)))
        .route_layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(Arc::new(room))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_sent_too_much_is_heard_again_in_the_next_window() {
        let start = Instant::now();
        let mut usage = Usage { window_start: start, deeds_in_window: 0, bytes: 0 };
        assert_eq!((0..30).filter(|_| usage.has_time_for_another(start)).count(), 20);
        assert!(usage.has_time_for_another(start + RATE_WINDOW));
    }
}
