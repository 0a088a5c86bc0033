//! Putting the user's clicks and scribbles to the model.

use leptos::prelude::*;
use limn_editor::Editor;
use limn_imaging::Logits;
use limn_protocol::engine::Request;
use limn_protocol::pictures::Shot;

use crate::app::{App, Run};
use crate::case::{Activity, Case, Primed};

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
        let Primed { mut subject, sight, grid } = primed.ok_or("the model has not run on this image")?;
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
        // An undo may have brought back the outline of another task.
        if let Some(source) = case.record.read_untracked().source.as_ref().filter(|source| source.model == model) {
            subject.task = Some(source.task.clone());
        }
        let file = subject.file.clone();
        let request = Request::Refine { subject, prompt: question.prompt.clone(), previous: question.previous.clone() };
        let (answer, engine) = self.engines().run::<Logits>(&file, &request).await?;
        if self.edit_case(case, |editor| editor.answer(question, answer.value)) == Some(true) {
            self.announce(case, Run { engine, model, milliseconds: answer.milliseconds });
        }
        Ok(true)
    }
}
