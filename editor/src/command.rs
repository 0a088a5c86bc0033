use crate::{Operation, Tool};

/// All that a key or a button can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Use(Tool),
    SwapSide,
    SmallerBrush,
    LargerBrush,
    Apply(Operation),
    Undo,
    Redo,
    Cancel,
    PreviousLabel,
    NextLabel,
    AddLabel,
    ZoomIn,
    ZoomOut,
    Fit,
    HideMask,
    ShowUncertainty,
    ShowMeasurements,
    ShowDifference,
    PreviousFrame,
    NextFrame,
    Play,
    NextPlane,
    OutlineAll,
    CarryForward,
    Interpolate,
    Open,
    Accept,
    PreviousCase,
    NextCase,
    Export,
    ExportAs,
    Help,
}

/// The headings of the help sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Tools,
    Mask,
    Editing,
    View,
    Frames,
    Cases,
}

/// A key by the name that a browser gives it. `control` is also the Command key.
#[derive(Clone, Copy, Debug)]
pub struct KeyPress<'a> {
    pub key: &'a str,
    pub control: bool,
    pub shift: bool,
}

/// The one table behind keys, tooltips and the help sheet. The keys follow OHIF and 3D Slicer.
const TABLE: &[(Section, Command, &str, &[&str])] = &[
    (Section::Tools, Command::Use(Tool::Smart), "Smart correction", &["S"]),
    (Section::Tools, Command::Use(Tool::Brush), "Brush", &["B"]),
    (Section::Tools, Command::Use(Tool::Eraser), "Eraser", &["E"]),
    (Section::Tools, Command::Use(Tool::Reshape), "Drag outline", &["D"]),
    (Section::Tools, Command::Use(Tool::Lasso), "Lasso", &["L"]),
    (Section::Tools, Command::Use(Tool::Polygon), "Polygon", &["P"]),
    (Section::Tools, Command::Use(Tool::LiveWire), "Live-wire", &["I"]),
    (Section::Tools, Command::Use(Tool::Ellipse), "Ellipse", &["O"]),
    (Section::Tools, Command::Use(Tool::Fill), "Fill similar", &["F"]),
    (Section::Tools, Command::Use(Tool::Ruler), "Ruler", &["M"]),
    (Section::Tools, Command::Use(Tool::ScanArea), "Scan area", &["C"]),
    (Section::Tools, Command::Use(Tool::Pan), "Pan", &["V"]),
    (Section::Mask, Command::Apply(Operation::Smooth), "Smooth", &["Shift+S"]),
    (Section::Mask, Command::Apply(Operation::Grow), "Grow", &["G"]),
    (Section::Mask, Command::Apply(Operation::Shrink), "Shrink", &["Shift+G"]),
    (Section::Mask, Command::Apply(Operation::FillHoles), "Fill holes", &["Shift+F"]),
    (Section::Mask, Command::Apply(Operation::KeepLargest), "Keep largest", &["K"]),
    (Section::Mask, Command::Apply(Operation::RemoveSpecks), "Remove specks", &["Shift+K"]),
    (Section::Mask, Command::Apply(Operation::Clear), "Clear", &["Delete"]),
    (Section::Editing, Command::Undo, "Undo", &["Ctrl+Z"]),
    (Section::Editing, Command::Redo, "Redo", &["Ctrl+Shift+Z", "Ctrl+Y"]),
    (Section::Editing, Command::Cancel, "Cancel the gesture", &["Escape"]),
    (Section::Editing, Command::SwapSide, "Swap include and exclude", &["X"]),
    (Section::Editing, Command::SmallerBrush, "Smaller brush", &["["]),
    (Section::Editing, Command::LargerBrush, "Larger brush", &["]"]),
    (Section::Editing, Command::PreviousLabel, "Previous label", &["Q"]),
    (Section::Editing, Command::NextLabel, "Next label", &["W"]),
    (Section::Editing, Command::AddLabel, "Add label", &["N"]),
    (Section::View, Command::ZoomIn, "Zoom in", &["+", "="]),
    (Section::View, Command::ZoomOut, "Zoom out", &["-"]),
    (Section::View, Command::Fit, "Fit to window", &["0"]),
    (Section::View, Command::HideMask, "Hide mask", &["H"]),
    (Section::View, Command::ShowUncertainty, "Show uncertainty", &["U"]),
    (Section::View, Command::ShowMeasurements, "Show diameters", &["Shift+M"]),
    (Section::View, Command::ShowDifference, "Show difference", &["Shift+D"]),
    (Section::View, Command::Help, "Help", &["?"]),
    (Section::Frames, Command::PreviousFrame, "Previous frame", &["ArrowLeft", "ArrowUp"]),
    (Section::Frames, Command::NextFrame, "Next frame", &["ArrowRight", "ArrowDown"]),
    (Section::Frames, Command::Play, "Play", &["Shift+P"]),
    (Section::Frames, Command::NextPlane, "Next plane", &["T"]),
    (Section::Frames, Command::OutlineAll, "Outline all", &["A"]),
    (Section::Frames, Command::CarryForward, "Carry forward", &["Shift+C"]),
    (Section::Frames, Command::Interpolate, "Interpolate", &["Shift+I"]),
    (Section::Cases, Command::Open, "Open", &["Ctrl+O"]),
    (Section::Cases, Command::Accept, "Accept", &["Enter"]),
    (Section::Cases, Command::PreviousCase, "Previous case", &["PageUp"]),
    (Section::Cases, Command::NextCase, "Next case", &["PageDown"]),
    (Section::Cases, Command::Export, "Export mask", &["Ctrl+S"]),
    (Section::Cases, Command::ExportAs, "More exports", &["Ctrl+E"]),
];

impl Section {
    pub const ALL: [Self; 6] = [Self::Tools, Self::Editing, Self::Mask, Self::View, Self::Frames, Self::Cases];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tools => "Tools",
            Self::Mask => "Whole mask",
            Self::Editing => "Editing",
            Self::View => "View",
            Self::Frames => "Frames",
            Self::Cases => "Cases",
        }
    }

    pub fn commands(self) -> impl Iterator<Item = Command> {
        TABLE.iter().filter(move |row| row.0 == self).map(|row| row.1)
    }
}

impl Command {
    pub fn for_key(press: KeyPress) -> Option<Self> {
        // Which signs need Shift depends on the keyboard, so it only counts with letters.
        let shift = press.shift && press.key.chars().all(char::is_alphabetic);
        let chord = [if press.control { "Ctrl+" } else { "" }, if shift { "Shift+" } else { "" }, press.key].concat();
        TABLE.iter().find(|row| row.3.iter().any(|key| key.eq_ignore_ascii_case(&chord))).map(|row| row.1)
    }

    pub fn name(self) -> &'static str {
        self.row().2
    }

    /// Whether it changes only how the case is shown.
    pub fn only_looks(self) -> bool {
        self.row().0 == Section::View
    }

    pub fn keys(self) -> &'static [&'static str] {
        self.row().3
    }

    fn row(self) -> &'static (Section, Self, &'static str, &'static [&'static str]) {
        TABLE.iter().find(|row| row.1 == self).expect("every command is in the table")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_key_gives_its_own_command() {
        for &(_, command, _, keys) in TABLE {
            for chord in keys {
                let key = chord.trim_start_matches("Ctrl+").trim_start_matches("Shift+");
                let press = KeyPress { key, control: chord.contains("Ctrl+"), shift: chord.contains("Shift+") };
                assert_eq!(Command::for_key(press), Some(command), "{chord}");
            }
        }
    }

    #[test]
    fn signs_work_with_shift_and_the_browser_keeps_its_own_keys() {
        assert_eq!(Command::for_key(KeyPress { key: "?", control: false, shift: true }), Some(Command::Help));
        assert_eq!(Command::for_key(KeyPress { key: "l", control: true, shift: false }), None);
    }
}
