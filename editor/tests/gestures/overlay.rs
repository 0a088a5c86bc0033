use limn_editor::overlay::{Overlay, Patch};

use super::*;

fn overlay(desk: &Desk) -> Overlay {
    let (mask, labels) = (desk.mask().clone(), desk.editor.document().labels().to_vec());
    Overlay { mask, labels, view: desk.editor.view, width: 500, height: 375, density: 1.25, tint: 0.2 }
}

#[test]
fn redrawing_only_the_stale_patch_equals_redrawing_all() {
    let mut desk = Desk::new(Tool::Brush);
    desk.editor.view.carry(ScreenPoint::new(100.0, 100.0), ScreenPoint::new(90.0, 120.0), 1.7);
    desk.draw_disc(Button::Primary, (150.0, 150.0), 90.0);
    let (whole, before) = (Patch { across: 0..500, down: 0..375 }, overlay(&desk));
    assert_eq!(before.stale_patch(Some(&before)), None);
    let mut canvas = before.render(&whole);
    assert_eq!([0, 75, 187].map(|x| canvas[187 * 500 + x][3]), [0, 255, 51], "outside, outline and tint");

    desk.drag_with(Tool::Eraser, Button::Primary, &[(140.0, 150.0), (150.0, 170.0)]);
    let after = overlay(&desk);
    let patch = after.stale_patch(Some(&before)).unwrap();
    assert!(patch.across.len() < 300);
    for (y, row) in patch.down.clone().zip(after.render(&patch).chunks(patch.across.len())) {
        canvas[(y * 500 + patch.across.start) as usize..][..row.len()].copy_from_slice(row);
    }
    assert!(canvas == after.render(&whole));
}
