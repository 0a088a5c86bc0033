use limn_editor::{Status, StoredError};

use super::*;

/// As releases wrote them. Never change these files: every later release must open them.
const VERSION_1: &str = include_str!("document-version-1.json");
const VERSION_2: &str = include_str!("document-version-2.json");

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
fn version_1_is_written_again_as_it_was() {
    let parse = |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap();
    assert_eq!(parse(&Document::from_json(VERSION_1).unwrap().to_json()), parse(VERSION_1));
}

#[test]
fn version_2_opens_and_comes_back_the_same() {
    let document = Document::from_json(VERSION_2).unwrap();
    let layout = Layout { frames: 3, ..Layout::still(Size::new(4, 2)) };
    assert_eq!(document.frames().iter().map(Mask::area).collect::<Vec<_>>(), [2, 0, 3]);
    assert_eq!(document.outlined_frames(), [true, false, true]);
    assert_eq!(document.calibration(&layout).spacing().map(|spacing| spacing.y), Some(0.5));
    assert_eq!((document.scan_area().left, document.reference().unwrap()[1].area()), (1, 1));
    assert_eq!(
        document.all_rulers(&layout),
        [(layout.frame(2), [ImagePoint::new(0.5, 0.5), ImagePoint::new(3.0, 1.0)])]
    );
    assert_eq!(Document::from_json(&document.to_json()).unwrap(), document);
    assert!(Document::from_json(&VERSION_2.replace("\"frames\": 3", "\"frames\": 2")).is_err());
}

#[test]
fn a_newer_or_damaged_document_is_refused_with_its_cause() {
    let altered = |from: &str, to: &str| Document::from_json(&VERSION_1.replace(from, to)).unwrap_err();
    assert!(matches!(altered("\"version\": 1", "\"version\": 3"), StoredError::Newer(3)));
    assert!(altered("[1, 2, 4, 1]", "[1, 2, 5, 1]").to_string().contains("off the image"));
    assert!(altered("[1, 0, 1, 3]", "[1, 0, 1, 2]").to_string().contains("does not list"));
}
