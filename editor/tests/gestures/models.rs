//! How a model's results enter the document. The answers here are drawn discs, so that the right merge is known.

use limn_editor::{Asked, LabelStyle, Status};
use limn_imaging::{Finding, Layout, Logits, Proposal, Suggestion};

use super::*;

const GRID: Size = Size::new(100, 75);
const LESION: ((f32, f32), f32) = ((200.0, 150.0), 80.0);
const LOBE: ((f32, f32), f32) = ((290.0, 150.0), 40.0);

pub fn logits(discs: &[((f32, f32), f32)]) -> Logits {
    let cells = (0..GRID.height).flat_map(|y| (0..GRID.width).map(move |x| ImagePoint::centre_of(x, y)));
    let depth = |cell: ImagePoint| {
        let depths =
            discs.iter().map(|&((x, y), radius)| radius - cell.stretched(GRID, SIZE).distance(ImagePoint::new(x, y)));
        depths.fold(-100.0, f32::max) / 4.0
    };
    Logits::new(GRID, 1, &cells.map(depth).collect::<Vec<_>>()).unwrap()
}

impl Desk {
    pub fn suggest(&mut self, asked_at: u64) -> bool {
        let finding = Finding::Outlined { confidence: 0.9, doubtful: false };
        self.editor.suggest(
            Suggestion { task: "skin".into(), finding, labels: vec![None], logits: logits(&[LESION]) },
            "limn",
            true,
            Asked { revision: asked_at, ..self.editor.ask() },
        )
    }

    pub fn correct(&mut self, button: Button, at: (f32, f32), answer: &Logits) {
        self.drag_with(Tool::Smart, button, &[at]);
        if let Some(question) = self.editor.question(GRID) {
            assert!(self.editor.answer(question, answer.clone()));
        }
    }
}

#[test]
fn a_suggestion_replaces_no_paint_finished_or_not() {
    let mut desk = Desk::new(Tool::Brush);
    desk.send(Phase::Down, 1, Device::Mouse, Button::Primary, (20.0, 20.0));
    assert!(!desk.suggest(0));
    desk.send(Phase::Up, 1, Device::Mouse, Button::Primary, (20.0, 20.0));
    assert!(!desk.suggest(0));
    assert_eq!(desk.mask(), &disc((20.0, 20.0), 16.0));

    assert!(desk.suggest(desk.editor.revision()), "one asked for after the stroke is wanted");
    assert_eq!(desk.editor.document().status(), Status::Suggested);
    desk.undo();
    assert_eq!(desk.mask(), &disc((20.0, 20.0), 16.0));
}

#[test]
fn with_no_hand_edits_the_model_continues_from_its_own_logits() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    let answer = logits(&[((200.0, 150.0), 70.0), LOBE]);
    desk.correct(Button::Primary, (310.2, 150.7), &answer);
    desk.drag_with(Tool::Smart, Button::Opposite, &[(20.0, 20.0), (21.0, 21.0)]);
    let question = desk.editor.question(GRID).unwrap();
    assert_eq!(question.previous, answer);
    let points: Vec<_> = question.prompt.strokes.iter().map(|stroke| stroke.points.clone()).collect();
    assert_eq!(points, [[ImagePoint::centre_of(310, 150)], [ImagePoint::centre_of(20, 20)]]);
    assert_eq!(desk.mask(), &answer.to_mask(SIZE));
}

#[test]
fn clicks_keep_hand_edits_that_are_away_from_them() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    desk.draw_disc(Button::Opposite, (125.0, 150.0), 20.0);
    desk.draw_disc(Button::Primary, (40.0, 40.0), 15.0);
    let probes = |desk: &Desk| [(130, 150), (40, 40), (320, 150)].map(|(x, y)| desk.mask().get(x, y));
    // The wider disc joins the lobe to the notch by a ring of change.
    desk.correct(Button::Primary, (310.0, 150.0), &logits(&[((200.0, 150.0), 86.0), LOBE]));
    assert_eq!(probes(&desk), [0, 1, 1]);
    desk.correct(Button::Opposite, (315.0, 160.0), &logits(&[LESION]));
    assert_eq!(probes(&desk), [0, 1, 0]);
    desk.correct(Button::Opposite, (40.0, 40.0), &logits(&[LESION]));
    assert!((0..70).all(|x| (0..70).all(|y| desk.mask().get(x, y) == 0)), "a click on a hand edit does change it");
}

#[test]
fn an_answer_that_paint_overtook_is_asked_for_again() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    desk.drag(&[(310.0, 150.0)]);
    let stale = desk.editor.question(GRID).unwrap();
    desk.draw_disc(Button::Primary, (40.0, 40.0), 15.0);
    assert!(!desk.editor.answer(stale, logits(&[LESION, LOBE])));
    assert!(desk.editor.answer(desk.editor.question(GRID).unwrap(), logits(&[LESION, LOBE])));
    assert_eq!([(40, 40), (320, 150)].map(|(x, y)| desk.mask().get(x, y)), [1, 1]);
}

#[test]
fn a_click_under_a_new_label_finds_a_further_lesion() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    desk.editor.add_label();
    desk.correct(Button::Primary, (50.0, 50.0), &logits(&[((200.0, 150.0), 85.0), ((50.0, 50.0), 30.0)]));
    assert_eq!([(70, 50), (200, 150), (283, 150)].map(|(x, y)| desk.mask().get(x, y)), [2, 1, 0]);
}

#[test]
fn the_threshold_previews_and_is_kept_in_one_step() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    let area = desk.mask().area();
    desk.editor.try_threshold(0.1);
    assert!(desk.editor.shown_mask().area() > area && desk.mask().area() == area);
    desk.editor.keep_threshold(0.9);
    assert!(desk.mask().area() < area);
    desk.undo();
    assert_eq!((desk.mask().area(), desk.editor.document().threshold()), (area, Some(0.5)));
}

#[test]
fn a_model_sees_the_scan_area_alone() {
    let mut desk = Desk::new(Tool::ScanArea);
    desk.drag(&[(200.0, 150.0), (400.0, 300.0)]);
    desk.suggest(desk.editor.revision());
    assert!(desk.dice(&disc((300.0, 225.0), 40.0)) > 0.99);

    desk.drag_with(Tool::Smart, Button::Primary, &[(50.0, 50.0)]);
    assert!(!desk.editor.is_waiting() && desk.editor.hint(&desk.controls).contains("outside the scan area"));
    desk.drag(&[(355.0, 225.0)]);
    let question = desk.editor.question(GRID).unwrap();
    assert_eq!(question.prompt.size, Size::new(200, 150));
    assert_eq!(question.prompt.strokes[0].points, [ImagePoint::centre_of(155, 75)]);
    desk.editor.answer(question, logits(&[LESION, LOBE]));
    assert_eq!([360, 370].map(|x| desk.mask().get(x, 225)), [1, 0]);

    desk.drag_with(Tool::ScanArea, Button::Primary, &[(10.0, 10.0)]);
    assert_eq!((desk.editor.document().scan_area(), desk.editor.document().logits()), (Rect::whole(SIZE), None));
}

/// Each label on its own stripe of a 4×1 grid, from `first` on.
fn stripes(names: &[Option<&str>], first: usize) -> Proposal {
    let values = (0..4 * names.len()).map(|at| if at / names.len() == first + at % names.len() { 9.0 } else { -9.0 });
    let logits = Logits::new(Size::new(4, 1), names.len(), &values.collect::<Vec<_>>()).unwrap();
    let labels = names.iter().map(|name| name.map(String::from)).collect();
    Suggestion { task: "any".into(), finding: Finding::Outlined { confidence: 1.0, doubtful: false }, labels, logits }
        .into()
}

#[test]
fn a_models_labels_replace_the_last_models_and_never_a_persons() {
    let names = |document: &Document| document.labels().iter().map(|label| label.name.clone()).collect::<Vec<_>>();
    let across = |document: &Document| [5, 15, 25, 35].map(|x| document.mask().get(x, 0));
    let organs = [Some("Liver"), Some("Spleen"), None];
    let first = still(Size::square(40)).with_suggestion(stripes(&organs, 0), "organs", false);
    assert_eq!(
        (names(&first), across(&first)),
        (["Liver", "Spleen", "Region 3"].map(String::from).into(), [1, 2, 3, 0])
    );
    assert_eq!(Document::from_json(&first.to_json()).unwrap().source(), first.source());

    let moved = first.with_suggestion(stripes(&organs, 1), "organs", false);
    assert_eq!((across(&moved), moved.status()), ([0, 1, 2, 3], Status::Suggested));
    let plain = moved.with_suggestion(stripes(&[None], 3), "limn", false);
    assert_eq!(
        (names(&plain), across(&plain), plain.status()),
        (vec!["Region 1".into()], [0, 0, 0, 1], Status::Suggested)
    );

    let mut editor =
        Editor::new(first, Layout::still(Size::square(40)), Image::from_fn(Size::square(40), |_, _| [0; 3]));
    editor.restyle_label(LabelStyle { name: "Mine".into(), ..LabelStyle::new(1) });
    editor.accept();
    let kept = editor.document().with_suggestion(stripes(&[Some("Mole")], 3), "limn", false);
    assert_eq!((&names(&kept)[..2], across(&kept)), (&["Mine", "Spleen"].map(String::from)[..], [0, 2, 3, 1]));
}

#[test]
fn a_clicks_question_is_known_as_the_pointer_comes_down() {
    let mut desk = Desk::new(Tool::Smart);
    desk.suggest(0);
    assert!(desk.editor.coming_question(GRID).is_none());
    desk.send(Phase::Down, 1, Device::Mouse, Button::Opposite, (200.3, 150.8));
    let coming = desk.editor.coming_question(GRID).unwrap();
    desk.send(Phase::Move, 1, Device::Mouse, Button::Opposite, (202.0, 151.0));
    desk.send(Phase::Up, 1, Device::Mouse, Button::Opposite, (202.0, 151.0));
    let asked = desk.editor.question(GRID).unwrap();
    assert_eq!((coming.prompt, coming.previous), (asked.prompt, asked.previous));
}
