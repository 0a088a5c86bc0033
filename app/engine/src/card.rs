//! A model's card, as the page shows it.

use limn_model::{Card, Score};
use limn_protocol::engine::Loaded;

/// Such as "TransUNet, 105.3 million weights".
pub fn network(card: &Card, weights: usize) -> String {
    format!("{}, {:.1} million weights", card.architecture.title(), weights as f64 / 1e6)
}

pub fn describe(card: &Card, bytes: usize, weights: usize) -> Loaded {
    let input = match (card.crop(), card.volumes.spacing_mm) {
        (Some([x, y, z]), Some([a, b, c])) => format!("A volume, {x}×{y}×{z} voxels of {a}×{b}×{c} mm at a time"),
        (Some([x, y, z]), None) => format!("A volume, {x}×{y}×{z} voxels at a time"),
        (None, _) => format!("The image, stretched to {}", card.input_size()),
    };
    let limit = card.volumes.longest_mm.map(|limit| format!("Up to {limit} mm long"));
    let score =
        |Score { data, split, images, dice, .. }: &Score| format!("{dice:.3} on {data} ({split}, {images} cases)");
    let rows = [
        ("Network", vec![network(card, weights)]),
        ("File", vec![format!("{:.1} MB", bytes as f64 / 1e6)]),
        ("Sees", [input].into_iter().chain(limit).collect()),
        ("Outlines", card.labels.clone()),
        ("Clicks", vec![if card.takes_clicks() { "Correct its outline" } else { "Not taken" }.into()]),
        ("Mean Dice", card.scores.iter().map(score).collect()),
        ("Trained on", card.training_data.clone()),
        ("Terms", vec![card.terms.clone()]),
    ];
    let row = |(heading, lines): (&str, Vec<String>)| {
        (heading.into(), if lines.iter().all(String::is_empty) { vec!["Not stated".into()] } else { lines })
    };
    Loaded {
        name: card.name.clone(),
        input_size: card.input_size(),
        tasks: card.tasks.clone(),
        needs_task: card.check_task(None).is_err(),
        takes_clicks: card.takes_clicks(),
        takes_volumes: card.takes_volumes(),
        bytes: bytes as u64,
        description: card.description.clone(),
        card: rows.map(row).into(),
    }
}
