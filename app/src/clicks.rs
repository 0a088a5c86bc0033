//! Putting the user's clicks and scribbles to the model.

use std::rc::Rc;

use futures::FutureExt;
use leptos::prelude::*;
use limn_editor::{Editor, Question};
use limn_imaging::Logits;
use limn_protocol::engine::{Request, Subject, Timed};
use limn_protocol::pictures::Shot;
use wasm_bindgen_futures::spawn_local;

use crate::app::{App, Run};
use crate::case::{Activity, Case, Primed};
use crate::engines::{Kind, Pending};

pub type Answer = Pending<Result<(Timed<Logits>, Kind), String>>;

impl App {
    /// Puts the case's waiting strokes to the model, one by one.
    pub async fn answer_strokes(self, case: Case) {
        if std::mem::replace(&mut case.work.write_value().answering, true) {
            return;
        }
        while case.activity.get_untracked() != Activity::Outlining && case.peek(Editor::is_waiting) == Some(true) {
            match self.answer_stroke(case).await {
                Ok(true) => {}
                Ok(false) => break,
                Err(cause) => {
                    self.edit_case(case, Editor::drop_questions);
                    self.notify(format!("The click on {} was not applied: {cause}.", case.name()));
                }
            }
        }
        case.work.write_value().answering = false;
    }

    /// Says whether there is more to do: there is not while the user paints.
    async fn answer_stroke(self, case: Case) -> Result<bool, String> {
        let primed = case.work.read_value().primed.clone();
        let Primed { subject, sight, grid } = primed.ok_or("the model has not run on this image")?;
        let Some(asked) = case.peek(Editor::ask) else { return Ok(false) };
        let shot = Shot { slice: asked.slice, window: case.window.get_untracked() };
        if sight != (shot, asked.area) {
            let image = self.reduce(case, shot, asked.area, subject.image.size()).await?;
            if let Some(primed) = case.work.write_value().primed.as_mut().filter(|now| now.subject.file == subject.file)
            {
                (primed.subject.image, primed.sight) = (image, (shot, asked.area));
            }
            return Ok(true);
        }
        let Some(question) = case.peek(|editor| editor.question(grid)).flatten() else { return Ok(false) };
        let model = self.model.get_untracked();
        let (answer, engine) = self.refine(case, subject, &question).await?;
        if self.edit_case(case, |editor| editor.answer(question, answer.value)) == Some(true) {
            self.announce(case, Run { engine, model, milliseconds: answer.milliseconds });
        }
        Ok(true)
    }

    /// Sets the model going as a pointer comes down, so that a click has its answer by the time that it lifts.
    pub fn foresee_click(self) -> Option<()> {
        let case = untrack(|| self.shown())?;
        let grid = case.work.read_value().primed.as_ref()?.grid;
        let question = case.peek(|editor| editor.coming_question(grid))??;
        let subject = case.work.read_value().primed.as_ref()?.subject.clone();
        spawn_local(self.refine(case, subject, &question).map(drop));
        Some(())
    }

    /// The same request twice in a row is run once.
    fn refine(self, case: Case, mut subject: Subject, question: &Question) -> Answer {
        // An undo may have brought back the outline of another task.
        let record = case.record.read_untracked();
        if let Some(source) = record.source.as_ref().filter(|source| source.model == *self.model.read_untracked()) {
            subject.task = Some(source.task.clone());
        }
        let (engines, file) = (self.engines(), subject.file.clone());
        let request =
            Rc::new(Request::Refine { subject, prompt: question.prompt.clone(), previous: question.previous.clone() });
        let last = &mut self.services.write_value().last_click;
        if let Some((_, answer)) = last.take().filter(|(earlier, _)| *earlier == request) {
            return answer;
        }
        let asked = request.clone();
        last.insert((request, async move { engines.run(&file, &asked).await }.boxed_local().shared())).1.clone()
    }
}
