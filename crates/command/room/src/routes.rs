//! A room over HTTP. Pages hold a request open until something changes, which passes any proxy and needs no special
//! code after a restart. A final refusal comes as a JSON `Err`; a failed request is one that the page should send
//! again. No route is shared with `serve`, which compiles code.

use crate::error::RoomError;
use crate::journal::{Entry, Event, JournalHeader, Sender};
use crate::state::RoomState;
use crate::store::Store;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tickbench_exchange::relay::{LONG_POLL, ServerError, TOKEN_HEADER};
use tickbench_exchange::room::{
    Board, MAX_REQUEST_BYTES, ORDER_HEADER, PollRequest, PresenterAction, RoomUpdate, SubmitRequest,
};
use tickbench_exchange::room_record;
use tickbench_report::compose::room::{for_chart, sections};
use tickbench_report::render::{Format, render};
use tokio::sync::watch;

/// A report takes many times its journal's size in memory.
const MAX_REPORTED_BYTES: u64 = 24 << 20;

type Answer = Result<Vec<u8>, (StatusCode, String)>;
type Peer = ConnectInfo<SocketAddr>;
type SharedRoom = State<Arc<Room>>;

/// What does not change while the command runs.
pub struct RoomConfig {
    pub header: JournalHeader,
    pub attendees_url: String,
    pub resumption: Option<String>,
    pub is_behind_proxy: bool,
}

pub struct Room {
    config: RoomConfig,
    store: Mutex<Store>,
    /// How much of the journal is safe on disk. One request syncs while it holds this lock, and that covers all who
    /// wait.
    synced_bytes: tokio::sync::Mutex<u64>,
    /// Versions that pages poll on: of the presenter's actions, and of all that the presenter's board shows.
    directed: watch::Sender<usize>,
    changed: watch::Sender<usize>,
}

impl Room {
    pub fn new(config: RoomConfig, store: Store) -> Room {
        // Versions start at the journal's length, so that one from before a restart is not taken for the present one.
        let version = store.journal.length_bytes as usize;
        Room {
            config,
            store: Mutex::new(store),
            synced_bytes: Default::default(),
            directed: watch::Sender::new(version),
            changed: watch::Sender::new(version),
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the board if `work` changes what it shows.
    fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> T) -> T {
        let shown = |store: &Store| (store.journal.length_bytes, store.disk_trouble.clone());
        let store = &mut *self.store();
        let before = shown(store);
        let result = work(store);
        if shown(store) != before {
            self.changed.send_modify(|version| *version += 1);
        }
        result
    }

    /// Returns once all that has been entered is on disk.
    async fn sync(&self) -> Result<(), RoomError> {
        let needed_bytes = self.store().journal.length_bytes;
        let mut synced_bytes = self.synced_bytes.lock().await;
        if *synced_bytes < needed_bytes {
            let (length_bytes, file) =
                self.with_store(|store| (store.journal.length_bytes, store.journal.handle()));
            let synced = tokio::task::spawn_blocking(move || file?.sync_data()).await;
            if let Err(cause) = synced.unwrap_or_else(|cause| Err(cause.into())) {
                self.with_store(|store| {
                    store.disk_trouble = Some(store.journal.describe_write_error(&cause))
                });
                return Err(RoomError::Disk);
            }
            *synced_bytes = length_bytes;
        }
        Ok(())
    }

    /// Handles a page's message, and answers once the journal is on disk.
    async fn take(&self, work: impl FnOnce(&mut Store) -> Result<(), RoomError>) -> Answer {
        let taken = self.with_store(work);
        answer(if taken.is_ok() { self.sync().await } else { taken })
    }

    /// A proxy adds its client's address last. One host has a whole /64 of IPv6.
    fn client(&self, peer: SocketAddr, headers: &HeaderMap) -> IpAddr {
        let forwarded =
            headers.get_all("x-forwarded-for").iter().next_back().filter(|_| self.config.is_behind_proxy);
        let forwarded =
            forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        match forwarded.unwrap_or(peer.ip()).to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

fn sender_in(headers: &HeaderMap) -> Option<Sender> {
    let (device, number) = headers.get(ORDER_HEADER)?.to_str().ok()?.split_once(' ')?;
    let order = number.parse().ok()?;
    (device.len() <= 64).then(|| Sender { device: Some(device.to_owned()), order: Some(order) })
}

fn bad_request(cause: impl ToString) -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, cause.to_string())
}

fn parse<In: DeserializeOwned>(body: &[u8]) -> Result<In, (StatusCode, String)> {
    serde_json::from_slice(body).map_err(bad_request)
}

fn answer(outcome: Result<impl Serialize, RoomError>) -> Answer {
    let outcome = match outcome {
        Ok(value) => Ok(value),
        Err(RoomError::Refused(cause)) => Err(ServerError(cause.to_string())),
        Err(error @ RoomError::NotAdmitted(_)) => return Err((StatusCode::LOCKED, error.to_string())),
        Err(error @ RoomError::TooOften) => return Err((StatusCode::TOO_MANY_REQUESTS, error.to_string())),
        Err(error @ RoomError::Disk) => return Err((StatusCode::INSUFFICIENT_STORAGE, error.to_string())),
    };
    serde_json::to_vec(&outcome).map_err(bad_request)
}

/// Waits until the version differs from the one that the page has seen, or until the poll times out.
async fn next_version(versions: &watch::Sender<usize>, seen: Option<usize>) -> usize {
    let mut receiver = versions.subscribe();
    drop(tokio::time::timeout(LONG_POLL, receiver.wait_for(|version| Some(*version) != seen)).await);
    *versions.borrow()
}

/// What attendees and the presenter are both told.
fn update_of(state: &RoomState, version: usize) -> RoomUpdate {
    RoomUpdate { version, stage: state.stage.clone(), restarts: state.restarts.clone(), ..Default::default() }
}

async fn follow(State(room): SharedRoom, ConnectInfo(peer): Peer, headers: HeaderMap, body: Bytes) -> Answer {
    let PollRequest { device, seen, .. } = parse(&body)?;
    let admit = || room.with_store(|store| store.admit(&device, room.client(peer, &headers)));
    let update = async {
        admit()?;
        let version = next_version(&room.directed, seen).await;
        // It may have been removed meanwhile.
        let number = admit()?;
        let state = &room.store().state;
        Ok(RoomUpdate {
            name: state.name_of(number),
            votes: state.votes_of(number),
            ..update_of(state, version)
        })
    };
    answer(update.await)
}

async fn submit(State(room): SharedRoom, ConnectInfo(peer): Peer, headers: HeaderMap, body: Bytes) -> Answer {
    let SubmitRequest { device, submission } = parse(&body)?;
    let order = sender_in(&headers).and_then(|sender| sender.order);
    let enter = |store: &mut Store| {
        let number = store.admit(&device, room.client(peer, &headers))?;
        store.submit(number, submission, Sender { device: Some(device), order })
    };
    room.take(enter).await
}

async fn watch_board(State(room): SharedRoom, body: Bytes) -> Answer {
    let PollRequest { seen, topic, .. } = parse(&body)?;
    let version = next_version(&room.changed, seen).await;
    let Store { state, disk_trouble, .. } = &*room.store();
    let topic = topic.or(state.stage.as_ref().map(|stage| stage.topic.clone()));
    let tally = topic.as_ref().map(|topic| state.tally(topic, for_chart)).unwrap_or_default();
    let board = Board {
        attendees_url: room.config.attendees_url.clone(),
        attendees: state.names(false),
        removed: state.names(true),
        is_door_closed: state.is_door_closed,
        resumption: room.config.resumption.clone(),
        trouble: disk_trouble.clone(),
        topic,
        votes: tally.poll.iter().flat_map(|poll| &poll.votes).map(|(_, count)| count).sum(),
        results: tally.devices.len(),
        sections: sections(&tally),
    };
    answer(Ok(RoomUpdate { board: Some(board), ..update_of(state, version) }))
}

async fn direct(State(room): SharedRoom, headers: HeaderMap, body: Bytes) -> Answer {
    let action: PresenterAction = parse(&body)?;
    let entry = Entry { event: Event::Presented(action), sender: sender_in(&headers).unwrap_or_default() };
    room.take(|store| store.enter(entry).map(|_| room.directed.send_modify(|version| *version += 1))).await
}

/// The body is `"record"`, or the name of a report's format. The answer is the file itself.
async fn export(State(room): SharedRoom, body: Bytes) -> Answer {
    let format: String = parse(&body)?;
    let Store { state, journal, .. } = &*room.store();
    let (head, topics) =
        (room_record::head(state.title(), room.config.header.opened_unix_ms), state.topics());
    let file = if format == "record" {
        let tallies = topics.iter().map(|topic| (state.without_devices(topic), state.runs(topic)));
        room_record::write(&head, tallies)
    } else if journal.length_bytes > MAX_REPORTED_BYTES {
        return Err(bad_request(
            "this room is too large: download its record, and give that to `tickbench report`",
        ));
    } else {
        let tallies: Vec<_> = topics.iter().map(|topic| state.tally(topic, |whole| whole)).collect();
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

/// `files` serves what only people in the room may fetch.
pub fn routes(room: Room, files: Router) -> Router {
    let presenter = room.config.header.presenter_secret.clone();
    let anyone = vec![room.config.header.attendee_secret.clone(), presenter.clone()];
    let for_anyone =
        files.with_state(()).route("/room/follow", post(follow)).route("/room/submit", post(submit));
    Router::new()
        .route("/room/watch", post(watch_board))
        .route("/room/direct", post(direct))
        .route("/room/export", post(export))
        .route_layer(from_fn_with_state(vec![presenter], ask_for_secret))
        .merge(for_anyone.route_layer(from_fn_with_state(anyone, ask_for_secret)))
        .route_layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(Arc::new(room))
}
