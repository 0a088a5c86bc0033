use limn_imaging::measure::{lesions, ruler};
use limn_imaging::{Calibration, ScaleSource};

use super::*;

#[test]
fn a_ruler_is_drawn_moved_and_removed() {
    let mut desk = Desk::new(Tool::Ruler);
    desk.drag(&[(10.0, 10.0), (110.0, 10.0)]);
    desk.drag(&[(12.0, 12.0), (30.0, 70.0)]);
    assert_eq!(desk.editor.rulers(), [[ImagePoint::new(110.0, 10.0), ImagePoint::new(30.0, 70.0)]]);
    assert!(desk.mask().is_empty() && desk.editor.document().holds_work());
    desk.drag(&[(110.0, 10.0)]);
    assert!(desk.editor.rulers().is_empty());
    desk.undo();
    assert_eq!(desk.editor.rulers().len(), 1);
}

#[test]
fn on_tall_pixels_the_brush_is_round_and_a_known_line_gives_true_sizes() {
    let mut desk = Desk::with_layout(Layout { aspect: 2.0, ..Layout::still(SIZE) });
    desk.controls.brush = 200.0;
    desk.drag(&[(200.0, 300.0)]);
    assert_eq!([(295, 150), (200, 197), (200, 203)].map(|(x, y)| desk.mask().get(x, y)), [1, 1, 0]);

    desk.drag_with(Tool::Ruler, Button::Primary, &[(0.0, 0.0), (60.0, 80.0)]);
    desk.editor.calibrate(10.0);
    let (calibration, aspect) = desk.editor.scale();
    let (length, scale) = ruler(desk.editor.rulers()[0], &calibration, aspect);
    assert!((length - 10.0).abs() < 1e-6 && scale.source == Ok(ScaleSource::DrawnLine));
    let lesion = lesions(desk.mask(), 1, &calibration, aspect).next().unwrap();
    assert!((lesion.area / (100.0 * std::f64::consts::PI) - 1.0).abs() < 0.01);

    desk.editor.calibrate(-1.0);
    desk.undo();
    assert_eq!(desk.editor.scale().0, Calibration::Unknown);
}
