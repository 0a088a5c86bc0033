//! Getting a case's pixels from the workers, and keeping those on screen in step with the editor's slice.

use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use limn_imaging::{Image, Kind, Rect, Size};
use limn_protocol::files;
use limn_protocol::pictures::{About, Decoded, Request, Shot, Wanted};
use wasm_bindgen_futures::spawn_local;
use web_sys::ImageBitmap;

use crate::app::App;
use crate::browser;
use crate::case::{Activity, Case};
use crate::survey::Lane;

/// What to reduce an image to when only its thumbnail is wanted.
pub const THUMBNAIL: Size = Size::square(96);
/// What the default model takes.
const USUAL_INPUT: Size = Size::square(256);

/// One shot of a case, ready to draw: at full size, and then each half of that. A sketch has only the last.
pub struct Picture {
    pub case: Case,
    pub shot: Shot,
    pub levels: Vec<ImageBitmap>,
}

impl Picture {
    fn is_sketch(&self) -> bool {
        self.levels[0].width() < self.shot.slice.size().width || self.levels[0].height() < self.shot.slice.size().height
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        self.levels.iter().for_each(ImageBitmap::close);
    }
}

impl App {
    async fn decode(
        self,
        case: Case,
        shot: Option<Shot>,
        wanted: Wanted,
        lane: Option<&Lane>,
    ) -> Result<(Decoded, Vec<ImageBitmap>), String> {
        let (request, file) = (Request::Decode { input: case.input(), shot, wanted }, [case.file()]);
        let is_photograph = case.work.read_value().is_photograph;
        let photos = lane.map_or_else(|| self.photos(), |lane| lane.photos.clone());
        if is_photograph && let (Some(decoded), levels) = photos.ask_with(&request, &file).await? {
            return Ok((decoded, levels));
        }
        case.work.write_value().is_photograph = false;
        let (decoded, levels): (Option<_>, _) =
            self.files().ask_with(&files::Request::Pictures(request), &file).await?;
        Ok((decoded.expect("the files worker declines nothing"), levels))
    }

    pub async fn decode_opening(
        self,
        case: Case,
        wanted: Wanted,
        lane: Option<&Lane>,
    ) -> Result<(Image, About, Vec<ImageBitmap>), String> {
        let (Decoded { image, about }, levels) = self.decode(case, None, wanted, lane).await?;
        Ok((image, about.expect("an opening shot comes with it"), levels))
    }

    /// With the image that tools search.
    pub async fn picture_of(self, case: Case, shot: Shot) -> Result<(Picture, Image), String> {
        let (decoded, levels) = self.decode(case, Some(shot), Wanted::Picture, None).await?;
        Ok((Picture { case, shot, levels }, decoded.image))
    }

    pub async fn reduce(self, case: Case, shot: Shot, area: Rect, size: Size) -> Result<Image, String> {
        Ok(self.decode(case, Some(shot), Wanted::Reduced { area: Some(area), size }, None).await?.0.image)
    }

    /// Guesses the size of a model that is still on its way. A fault is left for the proper reduction to meet.
    pub async fn reduce_while_loading(self, case: Case, sight: Option<(Shot, Rect)>) -> Option<(Shot, Image)> {
        let (shot, area) = sight.filter(|_| untrack(|| self.engines().is_loading()))?;
        Some((shot, self.reduce(case, shot, area, USUAL_INPUT).await.ok()?))
    }

    /// Once a large photograph has been shown and outlined, its decoded pixels are only a burden.
    pub fn free_pixels(self, case: Case) {
        let is_done = |picture: &Picture| {
            picture.case == case && !picture.is_sketch() && picture.shot.slice.size().area() > 16_000_000
        };
        if self.picture.read_untracked().as_ref().is_some_and(is_done)
            && case.activity.get_untracked() != Activity::Outlining
        {
            self.photos().restart();
        }
    }

    pub fn has_frames(self) -> bool {
        self.read(|editor| editor.document().slice().count() > 1) == Some(true)
    }

    /// The shot that the editor has turned to, if another is on screen, or only a sketch of it.
    pub fn awaited_shot(self) -> Option<(Case, Shot)> {
        let case = self.shown()?;
        let shot = Shot { slice: self.read(|editor| editor.document().slice())?, window: case.window.get() };
        let picture = self.picture.read();
        // The first mask is not kept waiting for a sharper picture.
        let is_free = || case.activity.get() != Activity::Outlining || self.engines().is_loading();
        (picture.as_ref()?.shot != shot || picture.as_ref()?.is_sketch() && is_free()).then_some((case, shot))
    }

    pub fn keep_picture_in_step(self) {
        Effect::new(move || {
            if self.awaited_shot().is_some() && !std::mem::replace(&mut self.services.write_value().following, true) {
                spawn_local(self.follow());
            }
        });
    }

    /// Decodes only the latest choice, so a slow file drops frames and never falls behind.
    async fn follow(self) {
        while let Some((case, shot)) = untrack(|| self.awaited_shot()) {
            match self.picture_of(case, shot).await {
                _ if untrack(|| self.awaited_shot()).is_none_or(|(open, _)| open != case) => {}
                Ok((picture, preview)) => {
                    case.editor.write_untracked().as_mut().expect("a shown case has an editor").preview = preview;
                    self.picture.set(Some(picture));
                    self.free_pixels(case);
                }
                Err(cause) if self.picture.read_untracked().as_ref().is_some_and(|shown| shown.shot == shot) => {
                    self.picture.set(None);
                    self.reject(case, cause);
                }
                Err(cause) => {
                    self.notify(format!("Frame {} of {} did not open: {cause}.", shot.slice.index() + 1, case.name()));
                    self.playing.set(false);
                    self.edit(limn_editor::Editor::drop_questions);
                    case.window.set(self.picture.read_untracked().as_ref().and_then(|picture| picture.shot.window));
                    self.return_to_picture();
                }
            }
        }
        self.services.write_value().following = false;
    }

    /// Turns the editor back to the slice on screen, so that what the user does next lands on what they see.
    pub fn return_to_picture(self) {
        let slice = self.picture.read_untracked().as_ref().map(|picture| picture.shot.slice);
        if let Some(slice) = slice.filter(|_| untrack(|| self.awaited_shot()).is_some()) {
            self.edit(|editor| _ = editor.show(slice));
        }
    }

    pub fn stop_playing(self) {
        if self.playing.get_untracked() {
            self.playing.set(false);
            self.return_to_picture();
        }
    }

    pub async fn play(self) {
        /// A volume has no rate of its own.
        const SLICE_MILLISECONDS: f64 = 100.0;
        let start = untrack(|| self.read(|editor| (editor.layout().kind, editor.document().slice())));
        let Some((kind, first)) = start else { return };
        let period = if let Kind::Loop { frame_milliseconds } = kind { frame_milliseconds } else { SLICE_MILLISECONDS };
        let began = browser::now();
        self.playing.set(true);
        self.services.write_value().play_began = began;
        let mut steps = 0.0;
        loop {
            TimeoutFuture::new((began + (steps + 1.0) * period - browser::now()).ceil() as u32).await;
            if !self.playing.get_untracked() || self.services.read_value().play_began != began {
                return;
            }
            steps = ((browser::now() - began) / period).floor().max(steps + 1.0);
            let index = (f64::from(first.index()) + steps) % f64::from(first.count());
            self.edit(|editor| _ = editor.show(first.at(index as u32)));
        }
    }
}
