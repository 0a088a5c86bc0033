use limn_editor::{Origin, Tracker};
use limn_imaging::{Axes, Finding, Kind, Plane, Suggestion};

use super::*;

fn cine(frames: u32) -> Desk {
    Desk::with_layout(Layout { frames, kind: Kind::Loop { frame_milliseconds: 33.0 }, ..Layout::still(SIZE) })
}

fn volume() -> Desk {
    let kind = Kind::Volume { slice_mm: None, axes: Axes::default() };
    Desk::with_layout(Layout { frames: 100, kind, ..Layout::still(SIZE) })
}

impl Desk {
    fn turn_to(&mut self, index: u32) {
        assert!(self.editor.show(self.editor.document().slice().at(index)));
    }

    fn areas(&self) -> Vec<usize> {
        self.editor.document().frames().iter().map(Mask::area).collect()
    }
}

#[test]
fn of_five_frames_only_the_painted_one_has_a_mask_and_undo_returns_to_it() {
    let mut desk = cine(5);
    desk.editor.step_frame(1);
    desk.drag(&[(50.0, 50.0)]);
    let (painted, saved) = (desk.mask().area(), Document::from_json(&desk.editor.document().to_json()).unwrap());
    assert_eq!(saved.frames().iter().map(Mask::area).collect::<Vec<_>>(), [0, painted, 0, 0, 0]);
    assert_eq!(saved.outlined_frames(), [false, true, false, false, false]);
    desk.editor.step_frame(9);
    assert!(desk.mask().is_empty() && desk.editor.document().slice().index() == 4);
    desk.undo();
    assert_eq!((desk.areas(), desk.editor.document().slice().index()), (vec![0; 5], 1));
}

#[test]
fn outlining_every_frame_spares_work_and_is_one_step() {
    let mut desk = cine(4);
    desk.turn_to(2);
    desk.drag(&[(50.0, 50.0)]);
    let before = desk.editor.document().clone();
    let logits = super::models::logits(&[((200.0, 150.0), 80.0)]);
    let suggestion = Suggestion { task: "breast".into(), finding: Finding::NothingFound, labels: vec![None], logits };
    for index in 0..4 {
        desk.editor.fill_with_suggestion(before.slice().at(index), suggestion.clone(), "limn", 7);
    }
    let (lesion, after) = (suggestion.to_mask(SIZE).area(), desk.editor.document().clone());
    assert_eq!(desk.areas(), [lesion, lesion, before.mask().area(), lesion]);
    assert_eq!([1, 2].map(|frame| after.is_edited(frame)), [false, true]);
    assert_eq!([1, 2].map(|frame| after.finding(after.slice().at(frame))), [Some(Finding::NothingFound), None]);
    desk.undo();
    assert_eq!(desk.editor.document(), &before);
    desk.editor.redo();
    assert_eq!(desk.editor.document(), &after);
}

#[test]
fn a_click_that_waits_for_the_model_holds_its_frame() {
    let mut desk = cine(2);
    desk.drag_with(Tool::Smart, Button::Primary, &[(50.0, 50.0)]);
    desk.editor.step_frame(1);
    assert_eq!(desk.editor.document().slice().index(), 0);
}

#[test]
fn between_key_frames_a_shape_moves_and_grows_evenly() {
    let mut desk = cine(7);
    desk.draw_disc(Button::Primary, (60.0, 100.0), 20.0);
    assert_eq!(desk.editor.interpolate(), 0);
    desk.turn_to(4);
    desk.draw_disc(Button::Primary, (300.0, 180.0), 60.0);
    assert_eq!(desk.editor.interpolate(), 3);
    for index in 1..4 {
        desk.turn_to(index);
        let step = index as f32;
        assert!(desk.dice(&disc((60.0 + 60.0 * step, 100.0 + 20.0 * step), 20.0 + 10.0 * step)) > 0.985);
    }
    assert_eq!(desk.areas()[5..], [0, 0]);
    for _ in 0..2 {
        assert_eq!(desk.editor.to_json(), desk.editor.document().to_json());
        desk.draw_disc(Button::Opposite, (240.0, 160.0), 20.0);
    }
    desk.undo();
    desk.undo();
    assert_eq!(desk.areas()[1..4], [0, 0, 0]);
}

#[test]
fn a_mask_is_carried_with_its_correction_through_a_moving_speckled_loop() {
    let mut random = fastrand::Rng::with_seed(3);
    // The lesion wanders and beats. The mask has a notch that nothing in the picture shows.
    let local = |frame: u32, x: u32, y: u32| {
        let time = frame as f32 / 6.0;
        let (centre, beat) = ((170.0 + 60.0 * time.sin(), 150.0 + 30.0 * (1.7 * time).sin()), 1.0 + 0.15 * time.sin());
        ((x as f32 - centre.0) / (60.0 * beat), (y as f32 - centre.1) / (40.0 * beat))
    };
    let truth = |frame| {
        Mask::from_fn(SIZE, |x, y| {
            let (u, v) = local(frame, x, y);
            (u.hypot(v) < 1.0 && (u < 0.4 || v.abs() > 0.3)).into()
        })
    };
    let mut picture = |frame| {
        let shade = |x, y| {
            let (u, v) = local(frame, x, y);
            let tissue = if u.hypot(v) < 1.0 { 40.0 } else { 110.0 } + 20.0 * (5.0 * u).sin() * (4.0 * v).cos();
            [(tissue * 2.0 * random.f32()) as u8; 3]
        };
        Image::from_fn(SIZE, shade).resized(Tracker::PICTURE)
    };
    let mut desk = cine(60);
    let mut tracker = Tracker::new(&truth(0), &picture(0)).unwrap();
    for frame in 1..60 {
        let slice = desk.editor.document().slice().at(frame);
        desk.editor.fill_with_carried(slice, &tracker.follow(&picture(frame)), 1);
        desk.turn_to(frame);
        assert!(desk.dice(&truth(frame)) > 0.93, "{} on frame {frame}", desk.dice(&truth(frame)));
        assert_eq!(desk.editor.document().origin(slice), Some(Origin::Filled));
    }
}

#[test]
fn on_a_blank_loop_a_carried_mask_stays_put() {
    let blank = Image::from_fn(Tracker::PICTURE, |_, _| [0; 3]);
    let mask = disc((100.0, 100.0), 30.0);
    assert_eq!(Tracker::new(&mask, &blank).unwrap().follow(&blank), mask);
}

#[test]
fn paint_in_one_plane_of_a_volume_shows_in_the_others() {
    let mut desk = volume();
    desk.editor.move_cursor([200, 70, 50]);
    desk.editor.show(desk.editor.slice_in(Plane::Coronal));
    let centre = desk.editor.view.to_screen(ImagePoint::centre_of(200, 9));
    desk.drag(&[(centre.x, centre.y)]);
    assert_eq!(desk.editor.document().frames()[90].get(200, 70), 1, "the head is at the top");
    desk.editor.show(desk.editor.slice_in(Plane::Axial).at(90));
    assert_eq!([69, 70, 71].map(|y| desk.mask().get(200, y)), [0, 1, 0]);
    assert!(!desk.editor.may_fill(desk.editor.document().slice()));
    desk.undo();
    assert_eq!((desk.editor.plane(), desk.areas().iter().sum::<usize>()), (Plane::Coronal, 0));
}

#[test]
fn filling_one_plane_spares_what_was_painted_in_another() {
    for is_filled_before in [false, true] {
        let mut desk = volume();
        for key in [85, 95] {
            desk.turn_to(key);
            desk.draw_disc(Button::Primary, (60.0, 200.0), 20.0);
        }
        assert!(!is_filled_before || desk.editor.interpolate() == 9);
        desk.editor.move_cursor([200, 70, 50]);
        desk.editor.show(desk.editor.slice_in(Plane::Coronal));
        desk.controls.brush = 2.0;
        let centre = desk.editor.view.to_screen(ImagePoint::centre_of(200, 9));
        desk.drag_with(Tool::Brush, Button::Primary, &[(centre.x, centre.y)]);
        desk.editor.show(desk.editor.slice_in(Plane::Axial).at(90));
        assert!(!desk.editor.may_fill(desk.editor.document().slice()));
        assert!(desk.editor.interpolate() > 0);
        assert_eq!(desk.mask().get(200, 70), 1);
    }
}

#[test]
fn deleting_a_label_does_not_make_an_answer_of_the_frame_in_sight() {
    let mut desk = cine(3);
    desk.editor.add_label();
    desk.drag(&[(50.0, 50.0)]);
    desk.turn_to(2);
    desk.editor.delete_label(2);
    assert_eq!((desk.areas(), desk.editor.document().outlined_frames()), (vec![0; 3], vec![true, false, false]));
}
