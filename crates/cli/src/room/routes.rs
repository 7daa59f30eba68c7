//! A room over HTTP. Pages hold a request open until there is news. A refusal that is final comes as
//! a JSON `Err`; a failed request is one that the page should send again.

use super::books::{Books, Refusal};
use super::journal::{Event, Opening};
use crate::http::{LONG_POLL, bad_request};
use crate::site_files::SiteFile;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tickbench_exchange::relay::TOKEN_HEADER;
use tickbench_exchange::room::{Board, Direction, Listening, MAX_REQUEST_BYTES, News, ORDER_HEADER, Telling};
use tickbench_exchange::room_record;
use tickbench_report::compose::room::{for_chart, sections};
use tickbench_report::render::{Format, render};
use tokio::sync::watch;

/// A report takes many times its journal's size in memory.
const MAX_REPORTED_BYTES: u64 = 24 << 20;

type Answer = Result<Vec<u8>, (StatusCode, String)>;

/// What does not change while the command runs.
pub struct Setting {
    pub opening: Opening,
    pub attendees_url: String,
    pub resumption: Option<String>,
    pub is_behind_proxy: bool,
}

pub struct Room {
    setting: Setting,
    books: Mutex<Books>,
    /// How much of the journal is safe on disk. Whoever syncs it holds this, and so does it for all who wait.
    synced_bytes: tokio::sync::Mutex<u64>,
    /// These count the presenter's directions, and all that the board shows.
    directed: watch::Sender<usize>,
    changed: watch::Sender<usize>,
}

impl Room {
    pub fn new(setting: Setting, books: Books) -> Room {
        // So that a page cannot take a version from before a restart for the present one.
        let version = books.journal.length_bytes as usize;
        Room {
            setting,
            books: Mutex::new(books),
            synced_bytes: Default::default(),
            directed: watch::Sender::new(version),
            changed: watch::Sender::new(version),
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the board if `work` changes what it shows.
    fn with_books<T>(&self, work: impl FnOnce(&mut Books) -> T) -> T {
        let (books, shown) =
            (&mut *self.books(), |books: &Books| (books.journal.length_bytes, books.disk_trouble.clone()));
        let (before, result) = (shown(books), work(books));
        if shown(books) != before {
            self.changed.send_modify(|version| *version += 1);
        }
        result
    }

    /// Returns once all that has been entered is on disk.
    async fn sync(&self) -> Result<(), Refusal> {
        let needed_bytes = self.books().journal.length_bytes;
        let mut synced_bytes = self.synced_bytes.lock().await;
        if *synced_bytes < needed_bytes {
            let (length_bytes, file) =
                self.with_books(|books| (books.journal.length_bytes, books.journal.handle()));
            let synced = tokio::task::spawn_blocking(move || anyhow::Ok(file?.sync_data()?)).await;
            if let Err(cause) = synced.unwrap_or_else(|cause| Err(cause.into())) {
                self.with_books(|books| {
                    books.disk_trouble =
                        Some(format!("cannot write {}: {cause}", books.journal.path.display()))
                });
                return Err(Refusal::Disk);
            }
            *synced_bytes = length_bytes;
        }
        Ok(())
    }

    /// Deals with a page's message, unless it has already, and answers once that is on disk.
    async fn take(
        &self,
        headers: &HeaderMap,
        work: impl FnOnce(&mut Books) -> Result<(), Refusal>,
    ) -> Answer {
        let order = headers.get(ORDER_HEADER).and_then(|value| {
            let (page, number) = value.to_str().ok()?.split_once(' ').filter(|(page, _)| page.len() <= 64)?;
            Some((page.to_owned(), number.parse::<u64>().ok()?))
        });
        let taken = self.with_books(|books| {
            if order
                .as_ref()
                .is_none_or(|(page, number)| books.last_orders.get(page).is_none_or(|last| last < number))
            {
                work(books)?;
                books.last_orders.extend(order);
            }
            Ok(())
        });
        answer(if taken.is_ok() { self.sync().await } else { taken })
    }

    /// A proxy adds its client's address last. One host has a whole /64 of IPv6.
    fn client(&self, peer: SocketAddr, headers: &HeaderMap) -> IpAddr {
        let forwarded =
            headers.get_all("x-forwarded-for").iter().next_back().filter(|_| self.setting.is_behind_proxy);
        let forwarded =
            forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        match forwarded.unwrap_or(peer.ip()).to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

fn parse<In: DeserializeOwned>(body: &[u8]) -> Result<In, (StatusCode, String)> {
    serde_json::from_slice(body).map_err(bad_request)
}

fn answer(outcome: Result<impl Serialize, Refusal>) -> Answer {
    let outcome = match outcome {
        Ok(value) => Ok(value),
        Err(Refusal::Final(cause)) => Err(cause),
        Err(Refusal::Unseated(cause)) => return Err((StatusCode::LOCKED, cause)),
        Err(Refusal::TooOften) => {
            return Err((StatusCode::TOO_MANY_REQUESTS, "a device may send 20 things in 10 seconds".into()));
        }
        Err(Refusal::Disk) => {
            return Err((StatusCode::INSUFFICIENT_STORAGE, "the room cannot write to its disk".into()));
        }
    };
    serde_json::to_vec(&outcome).map_err(bad_request)
}

/// The version, once it is not the one that was seen, or after a while.
async fn next_version(versions: &watch::Sender<usize>, seen: Option<usize>) -> usize {
    let mut receiver = versions.subscribe();
    drop(tokio::time::timeout(LONG_POLL, receiver.wait_for(|version| Some(*version) != seen)).await);
    *versions.borrow()
}

type Peer = ConnectInfo<SocketAddr>;

async fn follow(
    State(room): State<Arc<Room>>,
    ConnectInfo(peer): Peer,
    headers: HeaderMap,
    body: Bytes,
) -> Answer {
    let Listening { device, seen } = parse(&body)?;
    let admit = || room.with_books(|books| books.admit(&device, room.client(peer, &headers)));
    let news = async {
        admit()?;
        let version = next_version(&room.directed, seen).await;
        // It may have been removed meanwhile.
        let number = admit()?;
        let ledger = &room.books().ledger;
        let (name, votes) = (ledger.name_of(number), ledger.votes_of(number));
        Ok(News { version, stage: ledger.stage.clone(), name, votes, board: None })
    };
    answer(news.await)
}

async fn tell(
    State(room): State<Arc<Room>>,
    ConnectInfo(peer): Peer,
    headers: HeaderMap,
    body: Bytes,
) -> Answer {
    let Telling { device, deed } = parse(&body)?;
    let enter = |books: &mut Books| {
        let number = books.admit(&device, room.client(peer, &headers))?;
        books.enter_deed(number, deed)
    };
    room.take(&headers, enter).await
}

async fn watch_board(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let version = next_version(&room.changed, parse::<Listening>(&body)?.seen).await;
    let Books { ledger, disk_trouble, .. } = &*room.books();
    let tally = ledger.stage.as_ref().map(|stage| ledger.tally(&stage.topic, for_chart)).unwrap_or_default();
    let board = Board {
        attendees_url: room.setting.attendees_url.clone(),
        attendees: ledger.names(false),
        removed: ledger.names(true),
        is_door_closed: ledger.is_door_closed,
        resumption: room.setting.resumption.clone(),
        trouble: disk_trouble.clone(),
        votes: tally.poll.iter().flat_map(|poll| &poll.votes).map(|(_, count)| count).sum(),
        results: tally.devices.len(),
        sections: sections(&tally),
    };
    answer(Ok(News { version, stage: ledger.stage.clone(), board: Some(board), ..News::default() }))
}

async fn direct(State(room): State<Arc<Room>>, headers: HeaderMap, body: Bytes) -> Answer {
    let direction: Direction = parse(&body)?;
    let enter = |books: &mut Books| {
        books.enter(Event::Directed(direction)).map(|_| room.directed.send_modify(|version| *version += 1))
    };
    room.take(&headers, enter).await
}

/// The body is `"record"`, or the name of a report's format. The answer is the file itself.
async fn export(State(room): State<Arc<Room>>, body: Bytes) -> Answer {
    let format: String = parse(&body)?;
    let Books { ledger, journal, .. } = &*room.books();
    let (head, topics) =
        (room_record::head(ledger.title(), room.setting.opening.opened_unix_ms), ledger.topics());
    let file = if format == "record" {
        room_record::write(
            &head,
            topics.iter().map(|topic| (ledger.without_devices(topic), ledger.runs(topic))),
        )
    } else if journal.length_bytes > MAX_REPORTED_BYTES {
        return Err(bad_request(
            "this room is too large: download its record, and give that to `tickbench report`",
        ));
    } else {
        let tallies: Vec<_> = topics.iter().map(|topic| ledger.tally(topic, |whole| whole)).collect();
        let format = Format::parse(&format).map_err(bad_request)?;
        render(format, &room_record::report(&head, &tallies), None).map_err(bad_request)?
    };
    Ok(file.into_bytes())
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
    let presenter = room.setting.opening.presenter_secret.clone();
    let anyone = vec![room.setting.opening.attendee_secret.clone(), presenter.clone()];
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
