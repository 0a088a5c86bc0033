//! What a user's file is put through. The fuzz targets and the test of damaged files share it.

use std::io::Cursor;

use limn_formats::export::{Case, Export, Format, LabelStyle, Outline, Stamp};
use limn_formats::masks::{MaskFile, Target, import};
use limn_formats::sorting::{Named, sort};
use limn_formats::{DecodeError, Origin, Stack};
use limn_imaging::{Layout, Mask, Size};

/// Shows it, and exports a mask in the forms that carry some of its header.
pub fn use_as_image(bytes: &[u8]) -> Result<(), DecodeError> {
    let mut stack = Stack::open(vec![Cursor::new(bytes)])?;
    let layout = stack.layout().clone();
    stack.slice(layout.opening(), None)?;
    stack.frame(layout.frames - 1, None)?;
    if layout.size.area() as u64 * u64::from(layout.frames) > 1 << 16 {
        return Ok(());
    }

    let mask = Mask::from_fn(layout.size, |x, y| (x < 5 && y < 4).into());
    let case = Case {
        name: "x".into(),
        path: "x".into(),
        calibration: layout.calibration.clone(),
        origin: stack.origin().clone(),
        scan_area: layout.scan_area,
        labels: vec![LabelStyle { value: 1, name: "x".into(), colour: [0; 3] }],
        frames: vec![Some(Outline { mask, finding: None, edited: true, accepted: true }); layout.frames as usize],
        task: None,
        model: None,
        rulers: Vec::new(),
        layout,
    };
    let formats = [Format::Nifti, Format::DicomSeg, Format::Measurements, Format::Report];
    let (export, sink) =
        (Export::new(&formats, Stamp { unix_seconds: 0, random: [0; 16] }), &mut |_: &str, _: &[u8]| Ok(()));
    let _ = pollster::block_on(export.case(&case, async |frame| stack.frame(frame, None), sink));
    Ok(())
}

/// Sorts it, and lays it onto a loop and onto itself, whose geometry is near enough to be tried.
pub fn use_as_mask(bytes: &[u8]) {
    sort(&mut [], &mut ["x", "x_mask"].map(|name| Named { name: name.into(), reader: Cursor::new(bytes) }));
    if limn_formats::is_photograph(bytes) {
        return;
    }
    let Ok(file) = MaskFile::read("x", &mut Cursor::new(bytes)) else { return };
    let layout = Layout { frames: 5, ..Layout::still(Size::new(21, 18)) };
    let _ = import(&[&file], Target { name: "loop", layout: &layout, origin: &Origin::default(), frame: 0 });
    if let Ok(stack) = Stack::open(vec![Cursor::new(bytes)]) {
        let _ = import(&[&file], Target { name: "x", layout: stack.layout(), origin: stack.origin(), frame: 0 });
    }
}
