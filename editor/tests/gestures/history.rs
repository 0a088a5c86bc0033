use limn_editor::{LabelStyle, Operation};

use super::*;

fn edit_at_random(desk: &mut Desk, random: &mut fastrand::Rng) {
    let path: Vec<_> = (0..4).map(|_| (random.f32() * 440.0 - 20.0, random.f32() * 340.0 - 20.0)).collect();
    let button = if random.u8(..3) == 0 { Button::Opposite } else { Button::Primary };
    let label = desk.editor.label().clone();
    let tools = [Tool::Brush, Tool::Eraser, Tool::Lasso, Tool::Ellipse, Tool::Fill, Tool::Reshape];
    let operations =
        [Operation::Smooth, Operation::Grow, Operation::Shrink, Operation::FillHoles, Operation::KeepLargest];
    match random.u8(..16) {
        0 => desk.editor.add_label(),
        1 => desk.editor.delete_label(label.value),
        2 => desk.editor.restyle_label(LabelStyle { name: random.u8(..3).to_string(), ..label }),
        3 => desk.editor.restyle_label(LabelStyle { colour: [random.u8(..); 3], ..label }),
        4 => desk.editor.step_label(1),
        5 => desk.editor.accept(),
        6 | 7 => desk.editor.apply(random.choice(operations).unwrap()),
        8 => desk.correct(button, path[0], &super::models::logits(&[(path[0], 50.0)])),
        _ => desk.drag_with(random.choice(tools).unwrap(), button, &path),
    }
}

#[test]
fn random_edits_undo_and_redo_through_every_state_with_no_idle_step() {
    let (mut desk, mut random) = (Desk::new(Tool::Brush), fastrand::Rng::with_seed(7));
    let mut states = vec![desk.editor.document().clone()];
    while states.len() <= 250 {
        edit_at_random(&mut desk, &mut random);
        if states.last() != Some(desk.editor.document()) {
            states.push(desk.editor.document().clone());
        }
    }
    for state in states.iter().rev().skip(1) {
        desk.undo();
        assert_eq!(desk.editor.document(), state);
    }
    assert!(!desk.editor.can_undo());
    for state in &states[1..] {
        desk.editor.redo();
        assert_eq!(desk.editor.document(), state);
    }
    assert!(!desk.editor.can_redo());
}

#[test]
fn undoing_the_first_stroke_leaves_the_label_selected() {
    let mut desk = Desk::new(Tool::Brush);
    desk.editor.add_label();
    desk.drag(&[(50.0, 50.0)]);
    desk.undo();
    desk.drag(&[(90.0, 90.0)]);
    assert_eq!([50, 90].map(|at| desk.mask().get(at, at)), [0, 2]);
}

#[test]
fn a_cancelled_stroke_leaves_no_trace() {
    let mut desk = Desk::new(Tool::Brush);
    desk.send(Phase::Down, 1, Device::Mouse, Button::Primary, (50.0, 50.0));
    desk.editor.cancel();
    desk.send(Phase::Move, 1, Device::Mouse, Button::Primary, (90.0, 50.0));
    desk.send(Phase::Up, 1, Device::Mouse, Button::Primary, (90.0, 50.0));
    assert!(desk.editor.shown_mask().is_empty() && !desk.editor.can_undo());
}
