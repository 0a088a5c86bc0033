use limn_editor::{Status, StoredError};

use super::*;

/// As the first release wrote it. Never change this file: every later release must open it.
const VERSION_1: &str = include_str!("document-version-1.json");

#[test]
fn a_ring_with_an_island_comes_back_the_same() {
    let mut desk = Desk::new(Tool::Brush);
    desk.suggest(0);
    desk.draw_disc(Button::Opposite, (200.0, 150.0), 50.0);
    desk.editor.add_label();
    desk.draw_disc(Button::Primary, (200.0, 150.0), 20.0);
    assert_eq!(&Document::from_json(&desk.editor.document().to_json()).unwrap(), desk.editor.document());
}

#[test]
fn version_1_opens() {
    let document = Document::from_json(VERSION_1).unwrap();
    assert_eq!(document.mask().to_labels(), [0, 1, 1, 0, 3, 0, 1, 1]);
    assert_eq!((document.labels()[1].name.as_str(), document.status()), ("<b>=1+1</b>", Status::Accepted));
    assert_eq!(document.source().unwrap().task, "skin");
}

#[test]
fn a_newer_or_damaged_document_is_refused_with_its_cause() {
    let altered = |from: &str, to: &str| Document::from_json(&VERSION_1.replace(from, to)).unwrap_err();
    assert!(matches!(altered("\"version\": 1", "\"version\": 2"), StoredError::Newer(2)));
    assert!(altered("[1, 2, 4, 1]", "[1, 2, 5, 1]").to_string().contains("off the image"));
    assert!(altered("[1, 0, 1, 3]", "[1, 0, 1, 2]").to_string().contains("does not list"));
}
