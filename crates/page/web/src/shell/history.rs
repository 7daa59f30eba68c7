//! Earlier runs, in IndexedDB. Both stores hold JSON, under the time that a run began. The links that drafts were
//! copied from are too large for `localStorage`, and lie beside the records.

use super::browser::{get, window};
use super::inbox::{STATE, dispatch};
use super::local_storage;
use crate::error::PageError;
use crate::message::Message;
use crate::outcome::Outcome;
use crate::storage::{self, PastRun};
use gloo_events::EventListener;
use js_sys::{Array, Function, Promise};
use std::collections::BTreeMap;
use tickbench_exchange::formats::read_record;
use tickbench_exchange::link::Link;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{IdbDatabase, IdbObjectStore, IdbTransactionMode};

const DATABASE: &str = "tickbench";
const VERSION: u32 = 1;
/// `[id, PastRun]`, which is small enough to read all at once.
const ENTRIES: &str = "runs";
const RECORDS: &str = "records";
/// In `sessionStorage`.
const SHOWN_KEY: &str = "tickbench.shown";

async fn open_database() -> Result<IdbDatabase, PageError> {
    let opening =
        window().indexed_db()?.ok_or(PageError::StorageBlocked)?.open_with_u32(DATABASE, VERSION)?;
    let request = opening.clone();
    let _upgrade = EventListener::once(&opening, "upgradeneeded", move |_| {
        let database: IdbDatabase = request.result().unwrap_or_default().unchecked_into();
        [ENTRIES, RECORDS].into_iter().for_each(|name| drop(database.create_object_store(name)));
    });
    let opened = Promise::new(&mut |resolve, reject| {
        opening.set_onsuccess(Some(&resolve));
        opening.set_onerror(Some(&reject));
    });
    opened.await.map_err(|_| get(&opening, "error"))?;
    Ok(opening.result()?.unchecked_into())
}

/// Runs `work` on the two stores in one transaction, and waits until that is safely over.
async fn transact<T>(
    mode: IdbTransactionMode,
    work: impl FnOnce(IdbObjectStore, IdbObjectStore) -> Result<T, JsValue>,
) -> Result<T, PageError> {
    let database = open_database().await?;
    let transaction =
        database.transaction_with_str_sequence_and_mode(&Array::of2(&ENTRIES.into(), &RECORDS.into()), mode);
    // It closes once the transaction is over, so that no tab ever blocks an upgrade.
    database.close();
    let transaction = transaction?;
    let value = work(transaction.object_store(ENTRIES)?, transaction.object_store(RECORDS)?)?;
    let over = Promise::new(&mut |resolve, reject| {
        transaction.set_oncomplete(Some(&resolve));
        transaction.set_onabort(Some(&reject));
    });
    over.await.map_err(|_| get(&transaction, "error"))?;
    Ok(value)
}

async fn stored_text(key: JsValue) -> Result<Option<String>, PageError> {
    Ok(transact(IdbTransactionMode::Readonly, |_, records| records.get(&key)).await?.result()?.as_string())
}

fn key(id: u64) -> JsValue {
    (id as f64).into()
}

/// Whether the database may exist. Opening it would create it, and WebKit blocks every other tab if the visitor
/// leaves during that. So it is created only at the first write.
async fn may_exist() -> bool {
    let factory = get(&window(), "indexedDB");
    let Ok(list) = get(&factory, "databases").dyn_into::<Function>() else { return true };
    let Ok(listing) = list.call0(&factory) else { return true };
    let Ok(databases) = listing.unchecked_into::<Promise>().await else { return false };
    Array::from(&databases).iter().any(|database| get(&database, "name") == DATABASE)
}

pub async fn read() -> Result<(), PageError> {
    if !may_exist().await {
        return Ok(());
    }
    let request = transact(IdbTransactionMode::Readonly, |entries, _| entries.get_all()).await?;
    let entries: Array = request.result()?.unchecked_into();
    let entry = |json: JsValue| serde_json::from_slice::<(u64, PastRun)>(json.as_string()?.as_bytes()).ok();
    dispatch(Message::HistoryRead(entries.iter().filter_map(entry).collect()));
    Ok(())
}

async fn put(id: u64, entry: &PastRun, record_json: Option<String>) -> Result<(), PageError> {
    let json = serde_json::to_string(&(id, entry))?;
    let work = |entries: IdbObjectStore, records: IdbObjectStore| {
        record_json.map(|record| records.put_with_key(&record.into(), &key(id))).transpose()?;
        entries.put_with_key(&json.into(), &key(id))
    };
    transact(IdbTransactionMode::Readwrite, work).await.map(drop)
}

pub async fn keep(id: u64, entry: PastRun, record_json: Option<String>) -> Result<(), PageError> {
    put(id, &entry, record_json).await.map_err(|cause| PageError::HistoryNotSaved(cause.into()))?;
    read().await
}

/// What this tab's screens showed before it was reloaded.
pub fn shown_runs() -> BTreeMap<u64, u64> {
    let json =
        window().session_storage().ok().flatten().and_then(|storage| storage.get_item(SHOWN_KEY).ok()?);
    json.and_then(|json| serde_json::from_slice(json.as_bytes()).ok()).unwrap_or_default()
}

pub fn note_shown_runs() {
    let json = STATE.with_borrow(|state| serde_json::to_string(&state.shown_runs).unwrap_or_default());
    let _ = window().session_storage().ok().flatten().map(|storage| storage.set_item(SHOWN_KEY, &json));
}

pub async fn forget(ids: Vec<u64>) -> Result<(), PageError> {
    let work = |entries: IdbObjectStore, records: IdbObjectStore| {
        ids.iter().try_for_each(|&id| entries.delete(&key(id)).and(records.delete(&key(id))).map(drop))
    };
    transact(IdbTransactionMode::Readwrite, work).await?;
    read().await
}

/// The first release kept runs in `localStorage`. Each leaves it only once it is safe here.
pub async fn move_old_runs() -> Result<(), PageError> {
    let old_runs = STATE.with_borrow(|state| state.kept.old_runs.clone());
    for (&id, entry) in &old_runs {
        put(id, entry, None).await?;
        local_storage::store(storage::key("run", id), None);
    }
    read().await?;
    old_runs.keys().for_each(|id| dispatch(Message::StoredElsewhere(storage::key("run", id), None)));
    Ok(())
}

pub async fn load(id: u64) -> Result<(), PageError> {
    // Without a history, a run of the first release still opens from `localStorage`.
    let _ = read().await;
    let mut outcome = None;
    if let Ok(Some(json)) = stored_text(key(id)).await {
        let record = read_record(&json)?;
        let link = record.link.as_ref().and_then(|fragment| Link::decode(fragment).ok());
        outcome = Some(Box::new(Outcome::finished(&record, link)));
    }
    dispatch(Message::RunLoaded(id, outcome));
    Ok(())
}

fn senders_build_key(draft: u64) -> JsValue {
    format!("link of draft {draft}").into()
}

pub async fn keep_senders_build(draft: u64, link: Option<Box<Link>>) -> Result<(), PageError> {
    let (key, fragment) = (senders_build_key(draft), link.map(|link| link.encode()).transpose()?);
    let work = |_, records: IdbObjectStore| match fragment {
        Some(fragment) => records.put_with_key(&fragment.into(), &key),
        None => records.delete(&key),
    };
    transact(IdbTransactionMode::Readwrite, work).await.map(drop)
}

pub async fn load_senders_build(draft: u64) -> Result<(), PageError> {
    if let Some(fragment) = stored_text(senders_build_key(draft)).await? {
        dispatch(Message::SendersBuildLoaded { draft, link: Box::new(Link::decode(&fragment)?) });
    }
    Ok(())
}
