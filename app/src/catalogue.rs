//! The models that the site offers, and those that the user brought.

use gloo::net::http::{Request, Response};
use leptos::prelude::window;
use serde::{Deserialize, Serialize};

/// One model file. A model that has a file for each task appears once for each.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    pub name: String,
    pub file: String,
    pub tasks: Vec<String>,
    /// Whether it has several tasks and cannot tell them apart.
    #[serde(default)]
    pub needs_task: bool,
    #[serde(default)]
    pub volumes: bool,
    /// Whether the user brought it.
    #[serde(default)]
    pub own: bool,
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
        // `start.js` has fetched it already, unless that failed.
        let text = match window().get("modelList").and_then(|text| text.as_string()) {
            Some(text) => text,
            None => fetch("index.json").await?.text().await.unwrap_or_default(),
        };
        serde_json::from_str::<Self>(&text)
            .ok()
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
        self.entries(model).count() == 1 && self.entries(model).all(|entry| !entry.needs_task)
    }

    pub fn takes_volumes(&self, model: &str) -> bool {
        self.entries(model).any(|entry| entry.volumes)
    }

    pub fn is_own(&self, model: &str) -> bool {
        self.entries(model).any(|entry| entry.own)
    }

    /// The first model that is so.
    pub fn first(&self, wanted: impl Fn(&Entry) -> bool) -> Option<String> {
        self.0.iter().find(|entry| wanted(entry)).map(|entry| entry.name.clone())
    }

    /// `wanted`, with a number if a model has that name already.
    pub fn free_name(&self, wanted: &str) -> String {
        let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|number| format!("{wanted} {number}")));
        names.find(|name| self.entries(name).next().is_none()).expect("numbers go on")
    }

    /// Another tab, or a later release, may have given a model its name meanwhile.
    pub fn add(&mut self, entry: Entry) {
        self.0.push(Entry { name: self.free_name(&entry.name), ..entry });
    }

    pub fn remove(&mut self, model: &str) {
        self.0.retain(|entry| entry.name != model);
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
        "hippocampus" => "Hippocampus",
        other => other,
    }
    .into()
}
