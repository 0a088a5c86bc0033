use limn_editor::{LabelStyle, Operation};

use super::*;

#[test]
fn a_fast_diagonal_stroke_is_a_straight_band() {
    let mut desk = Desk::new(Tool::Brush);
    desk.drag(&[(50.0, 50.0), (250.0, 250.0)]);
    for (x, y) in (70..230).flat_map(|x| (70..230).map(move |y| (x, y))) {
        assert_eq!(desk.mask().get(x, y) == 1, x.abs_diff(y) as f32 / 2f32.sqrt() < 16.0, "at {x}, {y}");
    }
}

#[test]
fn a_one_pixel_stroke_at_high_zoom_has_no_gaps() {
    let mut desk = Desk::new(Tool::Brush);
    desk.controls.brush = 2.0;
    desk.editor.view.carry(ScreenPoint::default(), ScreenPoint::default(), 20.0);
    desk.drag(&(0..380).map(|step| (10.0 + step as f32, 10.0 + step as f32 * 0.4)).collect::<Vec<_>>());
    for x in 0..19 {
        assert!((1..=2).contains(&(0..20).filter(|&y| desk.mask().get(x, y) == 1).count()), "column {x}");
    }
}

#[test]
fn erasing_over_paint_leaves_nothing() {
    let mut desk = Desk::new(Tool::Brush);
    let path = [(-20.0, 40.0), (133.3, 91.7), (420.0, 310.0)];
    desk.drag(&path);
    assert!(desk.mask().area() > 10_000);
    desk.drag_with(Tool::Eraser, Button::Primary, &path);
    assert!(desk.mask().is_empty());
}

#[test]
fn a_lasso_adds_and_subtracts() {
    let mut desk = Desk::new(Tool::Lasso);
    desk.drag(&[(10.0, 10.0), (110.0, 10.0), (110.0, 60.0), (10.0, 60.0)]);
    assert_eq!(desk.mask().area(), 5000);
    desk.drag_with(Tool::Lasso, Button::Opposite, &[(20.0, 20.0), (40.0, 20.0), (40.0, 40.0), (20.0, 40.0)]);
    assert_eq!(desk.mask().area(), 4600);
}

#[test]
fn a_lassos_points_move_after_it_is_let_go() {
    let mut desk = Desk::new(Tool::Lasso);
    desk.drag(&[(10.0, 10.0), (110.0, 10.0), (110.0, 60.0), (10.0, 60.0)]);
    assert!(!desk.editor.in_gesture(), "it is in the document already, and Enter accepts the case");
    desk.drag(&[(110.0, 60.0), (60.0, 60.0)]);
    assert_eq!(desk.mask().area(), 3725);
    desk.undo();
    assert_eq!((desk.mask().area(), desk.editor.guides()), (5000, Vec::new()));
}

#[test]
fn a_polygons_corners_move_until_it_is_closed() {
    let mut desk = Desk::new(Tool::Polygon);
    for corner in [(10.0, 10.0), (110.0, 10.0), (200.0, 200.0), (10.0, 60.0), (300.0, 30.0)] {
        desk.drag(&[corner]);
    }
    desk.undo();
    desk.drag(&[(200.0, 200.0), (110.0, 60.0)]);
    assert!(desk.mask().is_empty());
    desk.drag(&[(11.0, 12.0)]);
    assert_eq!(desk.mask().area(), 5000);
    desk.undo();
    assert!(desk.mask().is_empty(), "the whole polygon is one step");
}

#[test]
fn live_wire_follows_a_round_border_from_four_clicks() {
    let mut desk = Desk::new(Tool::LiveWire);
    for corner in [(120.0, 150.0), (200.0, 70.0), (280.0, 150.0), (200.0, 230.0)] {
        desk.drag(&[corner]);
    }
    desk.editor.confirm(&desk.controls);
    assert!(desk.dice(&disc((200.0, 150.0), 80.0)) > 0.98);
}

#[test]
fn fill_takes_the_even_area_and_an_ellipse_its_box() {
    let mut desk = Desk::new(Tool::Fill);
    desk.drag(&[(210.0, 140.0)]);
    assert!(desk.dice(&disc((200.0, 150.0), 80.0)) > 0.98);
    desk.undo();
    desk.draw_disc(Button::Primary, (100.0, 100.0), 50.0);
    assert!(desk.dice(&disc((100.0, 100.0), 50.0)) > 0.999);
}

#[test]
fn dragging_the_outline_moves_it_there_and_nowhere_else() {
    let mut desk = Desk::new(Tool::Reshape);
    desk.draw_disc(Button::Primary, (200.0, 150.0), 80.0);
    desk.drag_with(Tool::Reshape, Button::Primary, &[(280.0, 150.0), (290.0, 150.0), (305.0, 150.0)]);
    assert_eq!([119, 120, 303, 306].map(|x| desk.mask().get(x, 150)), [0, 1, 1, 0]);
}

#[test]
fn whole_mask_operations_do_what_they_say() {
    let mut desk = Desk::new(Tool::Brush);
    desk.draw_disc(Button::Primary, (120.0, 150.0), 80.0);
    desk.draw_disc(Button::Opposite, (120.0, 150.0), 20.0);
    desk.draw_disc(Button::Primary, (300.0, 80.0), 40.0);
    desk.draw_disc(Button::Primary, (300.0, 250.0), 5.0);
    let mut after = |operation| {
        desk.editor.apply(operation);
        [(120, 150), (300, 80), (300, 250), (200, 150)].map(|(x, y)| desk.mask().get(x, y))
    };
    assert_eq!(after(Operation::FillHoles), [1, 1, 1, 0]);
    assert_eq!(after(Operation::RemoveSpecks), [1, 1, 0, 0]);
    assert_eq!(after(Operation::KeepLargest), [1, 0, 0, 0]);
    assert_eq!(after(Operation::Grow), [1, 0, 0, 1]);
    assert_eq!(after(Operation::Shrink), [1, 0, 0, 0]);

    desk.controls.brush = 2.0;
    desk.drag_with(Tool::Brush, Button::Primary, &[(190.0, 150.0), (260.0, 150.0)]);
    desk.editor.apply(Operation::Smooth);
    assert_eq!(desk.mask().get(230, 150), 0);
    assert!(desk.dice(&disc((120.0, 150.0), 80.0)) > 0.997);
}

#[test]
fn a_locked_label_keeps_its_pixels() {
    let mut desk = Desk::new(Tool::Brush);
    desk.drag(&[(100.0, 100.0)]);
    desk.editor.restyle_label(LabelStyle { locked: true, ..desk.editor.label().clone() });
    desk.drag_with(Tool::Eraser, Button::Primary, &[(100.0, 100.0)]);
    desk.editor.apply(Operation::Clear);
    desk.editor.add_label();
    desk.drag_with(Tool::Brush, Button::Primary, &[(100.0, 100.0), (200.0, 100.0)]);
    assert_eq!([100, 150].map(|x| desk.mask().get(x, 100)), [1, 2]);
}
