use std::rc::Rc;

use leptos::html::Input;
use leptos::prelude::*;
use limn_editor::{Command, Controls, Editor, Tool};
use limn_imaging::Side;
use wasm_bindgen_futures::spawn_local;
use web_sys::ImageBitmap;

use crate::browser::{self, query};
use crate::case::Case;
use crate::catalogue::Catalogue;
use crate::engines::{Engines, Kind};
use crate::offline;
use crate::saving::Saving;
use crate::worker::Worker;

/// The one store that every view is derived from. A handle: copies refer to the same state.
#[derive(Clone, Copy)]
pub struct App {
    pub cases: RwSignal<Vec<Case>>,
    pub current: RwSignal<Option<Case>>,
    pub picture: RwSignal<Option<Picture>, LocalStorage>,
    pub controls: RwSignal<Controls>,
    pub look: RwSignal<Look>,
    pub notices: RwSignal<Vec<String>>,
    pub sheet: RwSignal<Option<Sheet>>,
    pub catalogue: RwSignal<Catalogue>,
    pub model: RwSignal<String>,
    /// The task that new cases start with. `None` leaves it to the model.
    pub task: RwSignal<Option<String>>,
    pub takes_clicks: RwSignal<bool>,
    pub last_run: RwSignal<Option<Run>>,
    /// Whether the background is held back from outlining the other cases.
    pub paused: RwSignal<bool>,
    pub saving: Saving,
    pub picker: NodeRef<Input>,
    pub services: StoredValue<Services, LocalStorage>,
}

pub struct Services {
    pub files: Rc<Worker>,
    pub engines: Rc<Engines>,
    /// Cases outlive the views and handlers that make them.
    pub owner: Owner,
    /// The cases that have an editor, the most recently opened last.
    pub recent: Vec<Case>,
    pub opening: bool,
    pub surveying: bool,
    /// A result that the viewport has yet to draw.
    pub undrawn: Option<Run>,
}

/// A case's image, ready to draw: at full size, and then each half of that.
pub struct Picture {
    pub case: Case,
    pub levels: Vec<ImageBitmap>,
}

impl Drop for Picture {
    fn drop(&mut self) {
        self.levels.iter().for_each(ImageBitmap::close);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub tint: f32,
    pub brightness: f32,
    pub contrast: f32,
    pub mask_hidden: bool,
    pub uncertainty: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self { tint: 0.12, brightness: 1.0, contrast: 1.0, mask_hidden: false, uncertainty: false }
    }
}

/// What lies over the page. The panel and the list only do on a narrow screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Sheet {
    Help,
    Panel,
    Cases,
}

#[derive(Clone, PartialEq)]
pub struct Run {
    pub engine: Kind,
    pub model: String,
    pub milliseconds: f64,
}

impl App {
    pub fn start() -> Self {
        let forced = [Kind::Cpu, Kind::WebGpu].into_iter().find(|kind| query("engine").as_deref() == Some(kind.name()));
        let services = Services {
            engines: Engines::new(forced),
            files: Rc::new(Worker::new("files")),
            owner: Owner::current().expect("the page is mounted under an owner"),
            recent: Vec::new(),
            opening: false,
            surveying: false,
            undrawn: None,
        };
        let app = Self {
            cases: RwSignal::default(),
            current: RwSignal::default(),
            picture: RwSignal::new_local(None),
            controls: RwSignal::default(),
            look: RwSignal::default(),
            notices: RwSignal::default(),
            sheet: RwSignal::default(),
            catalogue: RwSignal::default(),
            model: RwSignal::new(query("model").unwrap_or_default()),
            task: RwSignal::new(query("task")),
            takes_clicks: RwSignal::new(true),
            last_run: RwSignal::default(),
            paused: RwSignal::new(false),
            saving: Saving::new(),
            picker: NodeRef::new(),
            services: StoredValue::new_local(services),
        };
        if let Some(engine) = query("engine").filter(|_| forced.is_none()) {
            app.notify(format!("There is no engine “{engine}”. The engines are cpu and webgpu."));
        }
        spawn_local(async move {
            app.preload().await;
            // Only now, so that filling the offline cache does not hold up the first mask.
            offline::register();
        });
        spawn_local(app.restore());
        app
    }

    pub fn files(self) -> Rc<Worker> {
        self.services.read_value().files.clone()
    }

    pub fn engines(self) -> Rc<Engines> {
        self.services.read_value().engines.clone()
    }

    pub fn notify(self, text: String) {
        if !self.notices.read_untracked().contains(&text) {
            self.notices.write().push(text);
        }
    }

    /// The case whose picture is on screen.
    pub fn shown(self) -> Option<Case> {
        self.picture.read().as_ref().map(|picture| picture.case).filter(|&case| self.current.get() == Some(case))
    }

    /// Reads the editor on screen, and follows its changes.
    pub fn read<T>(self, read: impl FnOnce(&Editor) -> T) -> Option<T> {
        self.shown()?.editor.read().as_ref().map(read)
    }

    /// As [`App::read`], for a view that should only be touched when its own part changes.
    pub fn watch<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&Editor) -> T + Send + Sync + 'static,
    ) -> Memo<Option<T>> {
        Memo::new(move |_| self.read(&read))
    }

    /// Changes the editor on screen.
    pub fn edit(self, change: impl FnOnce(&mut Editor)) {
        if let Some(case) = untrack(|| self.shown()) {
            self.edit_case(case, change);
        }
    }

    /// The only way to an editor that can be changed, so that saving and the model's answers always follow.
    pub fn edit_case<T>(self, case: Case, change: impl FnOnce(&mut Editor) -> T) -> Option<T> {
        let mut guard = case.editor.write();
        let editor = guard.as_mut()?;
        let before = editor.revision();
        let result = change(editor);
        let (changed, waiting) = (editor.revision() != before, editor.is_waiting());
        if changed {
            case.record.update(|record| {
                (record.status, record.source) = (editor.document().status(), editor.document().source().cloned());
            });
        }
        drop(guard);
        if changed {
            case.work.update_value(|work| (work.unrecorded, work.unexported) = (true, true));
            self.save_soon(case);
        }
        if waiting {
            spawn_local(self.answer_strokes(case));
        }
        Some(result)
    }

    pub fn is_enabled(self, command: Command) -> bool {
        match command {
            Command::Open | Command::Help => true,
            Command::Use(Tool::Smart) => self.takes_clicks.get(),
            Command::PreviousCase => self.place().is_some_and(|place| place > 0),
            Command::NextCase => self.place().is_some_and(|place| place + 1 < self.cases.read().len()),
            Command::Undo => self.read(Editor::can_undo) == Some(true),
            Command::Redo => self.read(Editor::can_redo) == Some(true),
            Command::ShowUncertainty => self.read(|editor| editor.document().logits().is_some()) == Some(true),
            // Neither may act on a mask that the model is about to change.
            Command::Export | Command::Accept => self.shown().is_some() && !self.is_busy(),
            _ => self.shown().is_some(),
        }
    }

    /// Whether a command that is a switch is on.
    pub fn is_on(self, command: Command) -> Option<bool> {
        match command {
            Command::Use(tool) => Some(self.controls.read().tool == tool),
            Command::HideMask => Some(self.look.read().mask_hidden),
            Command::ShowUncertainty => Some(self.look.read().uncertainty),
            _ => None,
        }
    }

    pub fn run(self, command: Command) {
        if !untrack(|| self.is_enabled(command)) {
            return;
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
            Command::Undo => self.edit(|editor| editor.undo(&controls)),
            Command::Redo => self.edit(Editor::redo),
            Command::Cancel => {
                self.sheet.set(None);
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
            Command::Open => self.pick(None),
            Command::Accept if untrack(|| self.read(Editor::in_gesture)) == Some(true) => {
                self.edit(|editor| editor.confirm(&controls));
            }
            Command::Accept => self.accept(),
            Command::PreviousCase => self.step(-1),
            Command::NextCase => self.step(1),
            Command::Export => self.export_mask(),
            Command::Help => self.sheet.set(Some(Sheet::Help)),
        }
    }

    /// Called once the viewport shows what the editor holds.
    pub fn drawn(self) {
        let undrawn = self.services.write_value().undrawn.take();
        if let Some(Run { engine, model, milliseconds }) = undrawn {
            browser::mark(
                "limn:mask",
                serde_json::json!({ "engine": engine.name(), "model": model, "ms": milliseconds }),
            );
        }
    }
}
