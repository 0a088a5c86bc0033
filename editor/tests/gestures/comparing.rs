use limn_editor::{LabelStyle, Status, overlay};

use super::*;

#[test]
fn an_imported_mask_replaces_a_suggestion_but_never_work() {
    let mut desk = Desk::new(Tool::Brush);
    desk.suggest(0);
    let (first, second) = (disc((100.0, 100.0), 30.0), disc((300.0, 100.0), 30.0));
    desk.editor.import(vec![first.clone()], &[LabelStyle { name: "Liver".into(), ..LabelStyle::new(1) }]);
    assert_eq!((desk.mask(), desk.editor.document().status()), (&first, Status::Imported));
    assert_eq!(desk.editor.label().name, "Liver");

    desk.drag(&[(20.0, 20.0)]);
    let corrected = desk.mask().clone();
    desk.editor.import(vec![second.clone()], &[]);
    assert_eq!((desk.mask(), desk.editor.document().reference()), (&corrected, Some(&[second.clone()][..])));
    let difference = overlay::difference(&corrected, &second);
    assert_eq!([100, 200, 300].map(|x| difference.get(x, 100)), [1, 0, 2]);

    desk.editor.use_reference();
    assert_eq!(desk.mask(), &second);
    desk.undo();
    assert_eq!(desk.mask(), &corrected);
}
