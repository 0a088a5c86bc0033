use super::*;

impl Desk {
    fn touch(&mut self, phase: Phase, finger: i32, at: (f32, f32)) {
        self.send(phase, finger, Device::Touch, Button::Primary, at);
    }

    fn pen(&mut self, phase: Phase, at: (f32, f32)) {
        self.send(phase, 9, Device::Pen, Button::Primary, at);
    }
}

#[test]
fn a_second_finger_withdraws_the_stroke_and_pinches() {
    let mut desk = Desk::new(Tool::Brush);
    desk.touch(Phase::Down, 1, (80.0, 100.0));
    desk.touch(Phase::Move, 1, (100.0, 100.0));
    assert!(!desk.editor.shown_mask().is_empty());
    desk.touch(Phase::Down, 2, (200.0, 100.0));
    desk.touch(Phase::Move, 2, (300.0, 100.0));
    desk.touch(Phase::Up, 2, (300.0, 100.0));
    desk.touch(Phase::Up, 1, (100.0, 100.0));
    assert!(desk.editor.shown_mask().is_empty() && !desk.editor.can_undo());
    assert_eq!(desk.editor.view.scale(), 2.0);
    assert_eq!(desk.editor.view.to_image(ScreenPoint::new(300.0, 100.0)), ImagePoint::new(200.0, 100.0));
}

#[test]
fn the_pen_paints_and_the_palm_does_not_whichever_lands_first() {
    let mut desk = Desk::new(Tool::Brush);
    let view = desk.editor.view;
    desk.touch(Phase::Down, 1, (300.0, 250.0));
    desk.pen(Phase::Down, (50.0, 50.0));
    desk.touch(Phase::Down, 2, (330.0, 250.0));
    desk.touch(Phase::Move, 1, (310.0, 260.0));
    desk.pen(Phase::Move, (90.0, 50.0));
    desk.pen(Phase::Up, (90.0, 50.0));
    desk.touch(Phase::Up, 1, (310.0, 260.0));
    desk.touch(Phase::Up, 2, (330.0, 250.0));
    desk.touch(Phase::Down, 3, (300.0, 250.0));
    desk.touch(Phase::Move, 3, (320.0, 250.0));
    desk.touch(Phase::Up, 3, (320.0, 250.0));
    assert_eq!([(70, 50), (300, 250), (330, 250)].map(|(x, y)| desk.mask().get(x, y)), [1, 0, 0]);
    assert_eq!(desk.editor.view, view);
    assert_eq!((0..100).filter(|&y| desk.mask().get(70, y) == 1).count(), 16, "a light pen paints half the width");
}

#[test]
fn a_pinch_keeps_a_polygon_in_the_making() {
    let mut desk = Desk::new(Tool::Polygon);
    desk.drag(&[(10.0, 10.0)]);
    desk.drag(&[(100.0, 10.0)]);
    desk.touch(Phase::Down, 1, (200.0, 200.0));
    desk.touch(Phase::Down, 2, (300.0, 200.0));
    assert_eq!(desk.editor.guides()[0].handles.len(), 2);
}
