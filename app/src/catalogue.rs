//! The models that the site offers.

use gloo::net::http::{Request, Response};
use serde::Deserialize;

/// One model file. A model that has a file for each task appears once for each.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Entry {
    pub name: String,
    pub file: String,
    pub tasks: Vec<String>,
}

/// The first entry is the default model.
#[derive(Clone, Default, Deserialize, PartialEq)]
pub struct Catalogue(Vec<Entry>);

pub async fn fetch(file: &str) -> Result<Response, String> {
    let failed = |cause: &str| format!("the model could not be downloaded ({cause})");
    let response = Request::get(&format!("models/{file}")).send().await.map_err(|_| failed("no connection"))?;
    if response.ok() { Ok(response) } else { Err(failed(&format!("the server answered {}", response.status()))) }
}

impl Catalogue {
    pub async fn load() -> Result<Self, String> {
        let catalogue: Option<Self> = fetch("index.json").await?.json().await.ok();
        catalogue
            .filter(|catalogue| !catalogue.0.is_empty())
            .ok_or_else(|| "the site's list of models is damaged".into())
    }

    pub fn names(&self) -> Vec<String> {
        distinct(self.0.iter().map(|entry| &entry.name))
    }

    pub fn tasks(&self, model: &str) -> Vec<String> {
        distinct(self.entries(model).flat_map(|entry| &entry.tasks))
    }

    /// Whether the model can start with no task chosen, which needs all of its tasks in one file.
    pub fn can_guess(&self, model: &str) -> bool {
        self.entries(model).count() == 1
    }

    pub fn find(&self, model: &str, task: Option<&String>) -> Option<Entry> {
        self.entries(model).find(|entry| task.map_or(self.can_guess(model), |task| entry.tasks.contains(task))).cloned()
    }

    pub fn files(&self, model: &str) -> Vec<String> {
        distinct(self.entries(model).map(|entry| &entry.file))
    }

    fn entries(&self, model: &str) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.name == model)
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    names.filter(|&name| seen.insert(name)).cloned().collect()
}

/// A task in a clinician's words.
pub fn task_title(task: &str) -> String {
    match task {
        "skin" => "Skin lesion",
        "breast" => "Breast mass",
        "thyroid" => "Thyroid nodule",
        "fetal-head" => "Fetal head",
        other => other,
    }
    .into()
}
