//! The models that the user brought: reading them, keeping them, and removing them.

use leptos::prelude::*;
use limn_protocol::engine::{Brought, Loaded, Question};
use web_sys::Blob;

use crate::app::{App, Sheet};
use crate::browser::{self, fresh_name};
use crate::catalogue::Entry;
use crate::storage::Shelf;

/// A checkpoint that waits for the user's answers.
#[derive(Clone)]
pub struct Draft {
    pub name: String,
    pub file: Blob,
    pub found: String,
    pub questions: Vec<Question>,
}

const ENDINGS: [&str; 5] = [".safetensors", ".pth", ".pt", ".ckpt", ".model"];

/// By its name or, for a file that comes `alone`, by its first bytes.
pub async fn is_model(name: &str, file: &Blob, alone: bool) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.to_lowercase().ends_with(ending));
    if !alone || ends_in(&ENDINGS) || ends_in(&[".jpg", ".jpeg", ".png"]) {
        return ends_in(&ENDINGS);
    }
    let head = gloo::file::Blob::from(file.clone()).slice(0, 256);
    match &gloo::file::futures::read_as_bytes(&head).await.unwrap_or_default()[..] {
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] | [0x80, 2, 0x8a, 10, ..] => true,
        [b'P', b'K', rest @ ..] => rest.windows(9).any(|window| window == b"/data.pkl"),
        _ => false,
    }
}

impl App {
    /// Adds a model file, or asks about a checkpoint.
    pub async fn bring(self, name: String, file: Blob) {
        if self.draft.read_untracked().is_some() {
            return self.notify(format!("{name} was not added: checkpoints come one at a time."));
        }
        let draft = Draft { name: name.clone(), file, found: String::new(), questions: Vec::new() };
        if let Err(cause) = self.read_model(draft, None).await {
            self.notify(format!("{name} was not added: {cause}."));
        }
    }

    pub async fn read_model(self, draft: Draft, answers: Option<Vec<Question>>) -> Result<(), String> {
        self.reading.set(Some(draft.name.clone()));
        let brought = crate::engines::bring(&draft.file, answers).await;
        self.reading.set(None);
        match brought? {
            (Brought::Checkpoint { found, questions }, _) => {
                self.draft.set(Some(Draft { found, questions, ..draft }));
                self.sheet.set(Some(Sheet::Checkpoint));
            }
            (Brought::Model(loaded), made) => self.add_model(loaded, made.unwrap_or(draft.file)).await?,
        }
        Ok(())
    }

    async fn add_model(
        self,
        Loaded { name, tasks, needs_task, takes_volumes, .. }: Loaded,
        file: Blob,
    ) -> Result<(), String> {
        self.entry(None).await?;
        let name = self.catalogue.read_untracked().free_name(&name);
        let entry =
            Entry { name: name.clone(), file: fresh_name(), tasks, needs_task, volumes: takes_volumes, own: true };
        let fate = match self.saving.keeps.get_untracked() {
            false => "It goes when the page closes, as nothing is kept on this device.",
            true if async { Shelf::open().await?.put(&entry, &file).await }.await.is_ok() => "It stays on this device.",
            true => "It goes when the page closes, as storage is full or blocked.",
        };
        self.engines().offer(&entry.file, file);
        self.catalogue.write().add(entry);
        self.sheet.maybe_update(|sheet| sheet.take_if(|sheet| *sheet == Sheet::Checkpoint).is_some());
        self.notify(format!("The model {name} is now in use. {fate}"));
        self.choose_model(name);
        Ok(())
    }

    /// Those of earlier visits. Where storage is blocked there are none, which the saving of cases reports.
    pub async fn stored_models(self) -> Vec<Entry> {
        let stored = async { Shelf::open().await?.all().await };
        let stored = if self.saving.keeps.get_untracked() { stored.await.unwrap_or_default() } else { Vec::new() };
        stored.into_iter().map(|(entry, file)| (self.engines().offer(&entry.file, file), entry).1).collect()
    }

    pub async fn remove_model(self) {
        let name = self.model.get_untracked();
        if !browser::confirm(&format!("Remove the model {name} from this device? Its masks stay.")) {
            return;
        }
        let files = self.catalogue.read_untracked().files(&name);
        if let Err(error) = async { Shelf::open().await?.remove(Some(&files[0])).await }.await {
            self.notify(format!("The model {name} may come back on the next visit ({error})."));
        }
        self.catalogue.write().remove(&name);
        self.engines().withdraw(&files[0]);
        self.model.set(self.catalogue.read_untracked().names().remove(0));
        self.forget_primings();
        self.outline_current(crate::outlining::Intent::Opened);
    }
}
