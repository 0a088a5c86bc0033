use std::rc::Rc;

use futures::lock::Mutex;
use leptos::html::Input;
use leptos::prelude::*;
use limn_editor::{Controls, Editor};
use limn_protocol::engine::Request;
use wasm_bindgen_futures::spawn_local;

use crate::browser::{self, query};
use crate::case::Case;
use crate::catalogue::Catalogue;
use crate::clicks::Answer;
use crate::engines::{Engines, Kind};
use crate::filling::Progress;
use crate::importing::Choice;
use crate::intake::Picking;
use crate::offline;
use crate::own_models::Draft;
use crate::pictures::Picture;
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
    pub playing: RwSignal<bool>,
    pub exporting: RwSignal<bool>,
    /// How far the filling in of many frames has come.
    pub filling: RwSignal<Option<Progress>>,
    pub choice: RwSignal<Option<Choice>>,
    /// The name of a model's file, while it is being read.
    pub reading: RwSignal<Option<String>>,
    pub draft: RwSignal<Option<Draft>, LocalStorage>,
    pub saving: Saving,
    pub picker: NodeRef<Input>,
    pub services: StoredValue<Services, LocalStorage>,
}

pub struct Services {
    pub photos: Rc<Worker>,
    /// Knows every other format, and is large, so it is loaded when one is met.
    pub files: Rc<Worker>,
    pub engines: Rc<Engines>,
    /// Held while the list of models is fetched, so that it is fetched once.
    pub listing: Rc<Mutex<()>>,
    /// Cases outlive the views and handlers that make them.
    pub owner: Owner,
    /// The cases that have an editor, the most recently opened last.
    pub recent: Vec<Case>,
    /// What the file input was last opened for.
    pub picking: Option<Picking>,
    pub opening: bool,
    pub following: bool,
    /// When playing last began, by which an earlier run knows to stop.
    pub play_began: f64,
    /// How many cases the background works on at once, just now.
    pub lanes: usize,
    pub last_click: Option<(Rc<Request>, Answer)>,
    /// A result that the viewport has yet to draw.
    pub undrawn: Option<Run>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub tint: f32,
    pub brightness: f32,
    pub contrast: f32,
    pub mask_hidden: bool,
    pub uncertainty: bool,
    pub diameters: bool,
    pub difference: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            tint: 0.12,
            brightness: 1.0,
            contrast: 1.0,
            mask_hidden: false,
            uncertainty: false,
            diameters: true,
            difference: false,
        }
    }
}

/// What lies over the page. The panel and the list only do on a narrow screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Sheet {
    Help,
    Export,
    Segments,
    Checkpoint,
    Card,
    Contest,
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
            photos: Rc::new(Worker::new("photos")),
            files: Rc::new(Worker::on_demand("files")),
            listing: Rc::default(),
            owner: Owner::current().expect("the page is mounted under an owner"),
            recent: Vec::new(),
            picking: None,
            opening: false,
            following: false,
            play_began: 0.0,
            lanes: 0,
            last_click: None,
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
            playing: RwSignal::new(false),
            exporting: RwSignal::new(false),
            filling: RwSignal::new(None),
            choice: RwSignal::new(None),
            reading: RwSignal::new(None),
            draft: RwSignal::new_local(None),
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
        app.keep_picture_in_step();
        app
    }

    pub fn photos(self) -> Rc<Worker> {
        self.services.read_value().photos.clone()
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
        let before = case.peek(Editor::revision);
        let result = self.edit_and_save_later(case, change);
        if case.peek(Editor::revision) != before {
            self.save_soon(case);
        }
        result
    }

    /// As [`App::edit_case`], for a run of changes whose maker calls [`App::save_soon`] now and then.
    pub fn edit_and_save_later<T>(self, case: Case, change: impl FnOnce(&mut Editor) -> T) -> Option<T> {
        let mut guard = case.editor.write();
        let editor = guard.as_mut()?;
        let before = editor.revision();
        let result = change(editor);
        let (changed, waiting) = (editor.revision() != before, editor.is_waiting());
        if changed {
            case.record.write().summarise(editor.document());
        }
        drop(guard);
        if changed {
            case.work.update_value(|work| (work.unrecorded, work.unsaved, work.unexported) = (true, true, true));
        }
        if waiting {
            spawn_local(self.answer_strokes(case));
        }
        Some(result)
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
