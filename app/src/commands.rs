//! What each command does, and when it can.

use leptos::prelude::*;
use limn_editor::{Command, Editor, Tool};
use limn_imaging::{Plane, Side};
use wasm_bindgen_futures::spawn_local;

use crate::app::{App, Sheet};

impl App {
    pub fn is_enabled(self, command: Command) -> bool {
        match command {
            Command::Open | Command::Help => true,
            Command::Use(Tool::Smart) => self.takes_clicks.get(),
            Command::PreviousCase => self.place().is_some_and(|place| place > 0),
            Command::NextCase => self.place().is_some_and(|place| place + 1 < self.cases.read().len()),
            Command::Undo => self.read(Editor::can_undo) == Some(true),
            Command::Redo => self.read(Editor::can_redo) == Some(true),
            Command::ShowUncertainty => self.read(|editor| editor.document().logits().is_some()) == Some(true),
            Command::ShowDifference => self.read(|editor| editor.document().reference().is_some()) == Some(true),
            Command::Use(Tool::ScanArea) => self.read(|editor| editor.layout().is_volume()) == Some(false),
            Command::NextPlane => self.read(|editor| editor.layout().is_volume()) == Some(true),
            Command::PreviousFrame | Command::NextFrame | Command::Play => self.has_frames(),
            Command::OutlineAll | Command::CarryForward | Command::Interpolate => {
                self.has_frames() && self.filling.read().is_none() && !self.is_busy()
            }
            Command::ExportAs => !self.cases.read().is_empty() && self.filling.read().is_none() && !self.is_busy(),
            // Neither may act on a mask that the model is about to change.
            Command::Export | Command::Accept => {
                self.shown().is_some() && self.filling.read().is_none() && !self.is_busy()
            }
            _ => self.shown().is_some(),
        }
    }

    /// Whether a command that is a switch is on.
    pub fn is_on(self, command: Command) -> Option<bool> {
        match command {
            Command::Use(tool) => Some(self.controls.read().tool == tool),
            Command::HideMask => Some(self.look.read().mask_hidden),
            Command::ShowUncertainty => Some(self.look.read().uncertainty),
            Command::ShowMeasurements => Some(self.look.read().diameters),
            Command::ShowDifference => Some(self.look.read().difference),
            Command::Play => Some(self.playing.get()),
            _ => None,
        }
    }

    pub fn run(self, command: Command) {
        if !untrack(|| self.is_enabled(command)) {
            return;
        }
        // What acts on a frame acts on the one in sight.
        if !matches!(command, Command::Play | Command::PreviousFrame | Command::NextFrame) && !command.only_looks() {
            self.stop_playing();
        }
        let controls = self.controls.get_untracked();
        let zoom = |factor| self.edit(|editor| editor.view.carry(editor.view.centre(), editor.view.centre(), factor));
        match command {
            Command::Use(tool) => {
                self.controls.write().tool = tool;
                self.edit(Editor::cancel);
            }
            Command::SwapSide => {
                self.controls.write().side = if controls.side == Side::Include { Side::Exclude } else { Side::Include };
            }
            Command::SmallerBrush => self.controls.write().scale_brush(0.8),
            Command::LargerBrush => self.controls.write().scale_brush(1.25),
            Command::Apply(operation) => self.edit(|editor| editor.apply(operation)),
            Command::Undo => {
                self.filling.set(None);
                self.edit(|editor| editor.undo(&controls));
            }
            Command::Redo => self.edit(Editor::redo),
            Command::Cancel => {
                if self.sheet.write().take().is_none() && untrack(|| self.read(Editor::in_gesture)) == Some(false) {
                    self.stop_outlining();
                }
                self.filling.set(None);
                self.edit(Editor::cancel);
            }
            Command::PreviousLabel => self.edit(|editor| editor.step_label(-1)),
            Command::NextLabel => self.edit(|editor| editor.step_label(1)),
            Command::AddLabel => self.edit(Editor::add_label),
            Command::ZoomIn => zoom(1.4),
            Command::ZoomOut => zoom(1.0 / 1.4),
            Command::Fit => self.edit(|editor| editor.view.fit()),
            Command::HideMask => self.look.write().mask_hidden ^= true,
            Command::ShowUncertainty => self.look.write().uncertainty ^= true,
            Command::ShowMeasurements => self.look.write().diameters ^= true,
            Command::ShowDifference => self.look.write().difference ^= true,
            Command::PreviousFrame | Command::NextFrame => {
                self.stop_playing();
                self.edit(|editor| editor.step_frame(if command == Command::NextFrame { 1 } else { -1 }));
            }
            Command::Play if self.playing.get_untracked() => self.stop_playing(),
            Command::Play => spawn_local(self.play()),
            Command::NextPlane => self.edit(|editor| {
                editor.show(editor.slice_in(Plane::ALL[(editor.plane() as usize + 1) % Plane::ALL.len()]));
            }),
            Command::OutlineAll => spawn_local(self.outline_all()),
            Command::CarryForward => spawn_local(self.carry_forward()),
            Command::Interpolate => self.interpolate(),
            Command::Open => self.pick(None),
            Command::Accept if untrack(|| self.read(Editor::in_gesture)) == Some(true) => {
                self.edit(|editor| editor.confirm(&controls));
            }
            Command::Accept => self.accept(),
            Command::PreviousCase => self.step(-1),
            Command::NextCase => self.step(1),
            Command::Export => self.export_mask(),
            Command::ExportAs => self.sheet.set(Some(Sheet::Export)),
            Command::Help => self.sheet.set(Some(Sheet::Help)),
        }
    }
}
