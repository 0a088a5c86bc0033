use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use xshell::Shell;

const SCRIPT: &str = "service-worker.js";
const PLACEHOLDER: &str = "const files = {};";
/// Later ones override earlier ones.
const STYLES: [&str; 5] = ["controls", "layout", "image", "dialogs", "contest"];

/// Joins the style sheets, since each request holds up the first mask.
pub fn styles(shell: &Shell, site: &Path) -> Result<()> {
    let sheets = STYLES.iter().map(|name| shell.read_file(format!("app/styles/{name}.css")));
    Ok(fs::write(site.join("styles.css"), sheets.collect::<Result<String, _>>()?)?)
}

/// Writes the site's files and their hashes into its service worker, which so changes whenever any of them does.
pub fn service_worker(site: &Path) -> Result<()> {
    let models: Value = serde_json::from_slice(&fs::read(site.join("models/index.json"))?)?;
    let default_model = models[0]["file"].as_str().context("models/index.json lists no model")?;
    let mut files = Map::new();
    for entry in WalkDir::new(site) {
        let entry = entry?;
        let path = entry.path().strip_prefix(site)?.to_string_lossy().replace('\\', "/");
        if entry.file_type().is_file() && path != SCRIPT {
            // The large files that many users never need are kept only once they are used.
            let other_model = path.ends_with(".safetensors") && entry.file_name() != default_model;
            let essential = !other_model && !path.starts_with("engine-webgpu");
            let hash = format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(fs::read(entry.path())?)));
            files.insert(path, json!({ "hash": hash, "essential": essential }));
        }
    }
    let script = fs::read_to_string(site.join(SCRIPT))?;
    ensure!(script.contains(PLACEHOLDER), "{SCRIPT} lacks the line `{PLACEHOLDER}`");
    Ok(fs::write(site.join(SCRIPT), script.replace(PLACEHOLDER, &format!("const files = {};", Value::Object(files))))?)
}
