//! Cases and the user's own models in IndexedDB. `docs/storage.md` describes the stores.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use idb::builder::{DatabaseBuilder, ObjectStoreBuilder};
use idb::{Database, DatabaseEvent, Factory, ObjectStore, Query, Transaction, TransactionMode};
use js_sys::{Array, JsString};
use leptos::prelude::window;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::browser;
use crate::case::Record;
use crate::catalogue::Entry;

const NAME: &str = "limn";
/// The format's version. A browser refuses to open a database for a release that asks for an older one.
const VERSION: u32 = 1;
const RECORDS: &str = "cases";
const FILES: &str = "files";
const MODELS: &str = "models";

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[wasm_bindgen]
extern "C" {
    /// A database, for the one option that `idb` lacks.
    type Connection;
    #[wasm_bindgen(method, catch)]
    fn transaction(this: &Connection, stores: Vec<String>, mode: &str, options: JsValue) -> Result<JsValue, JsValue>;
}

pub struct Storage {
    database: Database,
    connection: Connection,
    is_lost: Rc<Cell<bool>>,
}

pub enum Saved {
    Yes,
    /// Another tab has saved its own work on the case since this one last did.
    Conflict,
}

impl Storage {
    pub async fn open() -> Outcome<Self> {
        let ((mut database, connection), is_lost) = (open(NAME, &[RECORDS, FILES]).await?, Rc::new(Cell::new(false)));
        let noted = is_lost.clone();
        database.on_close(move |_| noted.set(true));
        Ok(Self { database, connection, is_lost })
    }

    /// A browser may close a database at any time, as when the site's data is cleared or its own process for it dies.
    pub fn is_lost(&self) -> bool {
        self.is_lost.get()
    }

    /// The models go too.
    pub async fn erase(&self) -> Outcome<()> {
        self.database.close();
        Shelf::open().await?.remove(None).await?;
        Ok(Factory::new()?.delete(NAME)?.await?)
    }

    /// Every case that can be read, and how many cannot.
    pub async fn load(&self) -> Outcome<(Vec<(Record, Blob)>, usize)> {
        let (_transaction, records, files) = self.begin("readonly", "default")?;
        let keys = files.get_all_keys(None, None)?.await?.into_iter().map(|key| key.as_string().unwrap_or_default());
        let mut files: HashMap<String, JsValue> = keys.zip(files.get_all(None, None)?.await?).collect();
        let stored = records.get_all(None, None)?.await?;
        let with_file = |record: Record| files.remove(&record.key).map(|file| (record, file.unchecked_into()));
        let cases: Vec<_> = stored.iter().filter_map(parse).filter_map(with_file).collect();
        let unreadable = stored.len() - cases.len();
        Ok((cases, unreadable))
    }

    /// Stores a record that replaces the one with the stamp `previous`.
    pub async fn save(&self, record: &Record, previous: &str, file: &Blob) -> Outcome<Saved> {
        // By default a write counts as done before it is on the disk, and a power cut can undo it.
        let durability = if record.holds_work() { "strict" } else { "relaxed" };
        let (transaction, records, files) = self.begin("readwrite", durability)?;
        let key = JsValue::from(&record.key);
        let stored = records.get(Query::Key(key.clone()))?.await?;
        // A long loop's record is megabytes, and is nearly always this tab's own, which shows without parsing it.
        let stamp = format!(r#""stamp":"{previous}""#);
        if !stored.as_ref().and_then(JsCast::dyn_ref::<JsString>).is_some_and(|text| text.includes(&stamp, 0)) {
            match stored.as_ref().and_then(parse::<Record>) {
                Some(other) if other.holds_work() => return Ok(Saved::Conflict),
                Some(_) => {}
                None => drop(files.put(file, Some(&key))?.await?),
            }
        }
        records.put(&serde_json::to_string(record)?.into(), Some(&key))?.await?;
        finish(transaction).await.map(|()| Saved::Yes)
    }

    /// Removes one case, or all.
    pub async fn remove(&self, key: Option<&str>) -> Outcome<()> {
        let (transaction, records, files) = self.begin("readwrite", "strict")?;
        for store in [records, files] {
            delete(&store, key).await?;
        }
        finish(transaction).await
    }

    fn begin(&self, mode: &str, durability: &str) -> Outcome<(Transaction, ObjectStore, ObjectStore)> {
        let options = browser::object(serde_json::json!({ "durability": durability }));
        let transaction = self.connection.transaction(vec![RECORDS.into(), FILES.into()], mode, options);
        let transaction = Transaction::try_from(transaction.map_err(browser::explain)?)?;
        let (records, files) = (transaction.object_store(RECORDS)?, transaction.object_store(FILES)?);
        Ok((transaction, records, files))
    }
}

/// The user's own models. They have a database to themselves, so that a release without them still opens the cases.
pub struct Shelf(Database);

impl Shelf {
    pub async fn open() -> Outcome<Self> {
        Ok(Self(open("limn-models", &[MODELS]).await?.0))
    }

    pub async fn all(&self) -> Outcome<Vec<(Entry, Blob)>> {
        let stored = self
            .0
            .transaction(&[MODELS], TransactionMode::ReadOnly)?
            .object_store(MODELS)?
            .get_all(None, None)?
            .await?;
        let pairs = stored.into_iter().map(JsCast::unchecked_into::<Array>);
        Ok(pairs.filter_map(|pair| Some((parse(&pair.get(0))?, pair.get(1).unchecked_into()))).collect())
    }

    pub async fn put(&self, entry: &Entry, file: &Blob) -> Outcome<()> {
        let transaction = self.0.transaction(&[MODELS], TransactionMode::ReadWrite)?;
        let pair = Array::of2(&serde_json::to_string(entry)?.into(), file);
        transaction.object_store(MODELS)?.put(&pair, Some(&entry.file.as_str().into()))?.await?;
        finish(transaction).await
    }

    /// Removes one model, or all.
    pub async fn remove(&self, file: Option<&str>) -> Outcome<()> {
        let transaction = self.0.transaction(&[MODELS], TransactionMode::ReadWrite)?;
        delete(&transaction.object_store(MODELS)?, file).await?;
        finish(transaction).await
    }
}

async fn open(name: &str, stores: &[&str]) -> Outcome<(Database, Connection)> {
    let builder = DatabaseBuilder::new(name).version(VERSION);
    let stores = stores.iter().map(|store| ObjectStoreBuilder::new(store));
    let connection = JsValue::from(stores.fold(builder, DatabaseBuilder::add_object_store).build().await?);
    let mut database = Database::try_from(connection.clone())?;
    // Some tab is erasing everything, which includes what this one shows.
    database.on_version_change(|event| {
        event.database().iter().for_each(Database::close);
        drop(window().location().reload());
    });
    Ok((database, connection.unchecked_into()))
}

/// One value, or all.
async fn delete(store: &ObjectStore, key: Option<&str>) -> Outcome<()> {
    match key {
        Some(key) => store.delete(Query::Key(key.into()))?.await?,
        None => store.clear()?.await?,
    }
    Ok(())
}

fn parse<T: DeserializeOwned>(stored: &JsValue) -> Option<T> {
    serde_json::from_str(&stored.as_string()?).ok()
}

/// A full disk shows only here, after every request has succeeded.
async fn finish(transaction: Transaction) -> Outcome<()> {
    if transaction.await?.is_committed() { Ok(()) } else { Err("the browser did not complete the write".into()) }
}
