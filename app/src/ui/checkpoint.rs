//! Asks what a checkpoint's tensors cannot tell.

use leptos::prelude::*;
use limn_protocol::engine::{Form, Question};
use wasm_bindgen_futures::spawn_local;

use super::controls::dialog;
use crate::app::{App, Sheet};

pub fn checkpoint(app: App) -> AnyView {
    let body = move || {
        let Some(draft) = app.draft.get() else { return ().into_any() };
        on_cleanup(move || app.draft.set(None));
        let (answers, fault) = (StoredValue::new(draft.questions.clone()), RwSignal::new(String::new()));
        let field = move |(place, Question { title, hint, answer, form })| {
            let note = move |event: web_sys::Event| {
                answers.update_value(|answers: &mut Vec<Question>| {
                    answers
                        .get_mut::<usize>(place)
                        .into_iter()
                        .for_each(|question| question.answer = event_target_value(&event));
                })
            };
            let input = match form {
                Form::Line => view! { <input type="text" aria-label=title.clone() spellcheck="false" value=answer on:input=note /> }.into_any(),
                Form::Lines => {
                    let rows = answer.lines().count().min(6);
                    view! { <textarea aria-label=title.clone() rows=rows prop:value=answer on:input=note></textarea> }.into_any()
                }
                Form::OneOf(names) => {
                    let option = |name: String| view! { <option selected=name == answer>{name.clone()}</option> };
                    view! { <select aria-label=title.clone() on:input=note>{names.into_iter().map(option).collect_view()}</select> }.into_any()
                }
            };
            view! { <label><span>{title}</span> {input} <small class="quiet">{hint}</small></label> }
        };
        let fields = draft.questions.iter().cloned().enumerate().map(field).collect_view();
        let told = format!(
            "{}: {}. The rest is not in the file, and is filled in as its authors have it.",
            draft.name, draft.found
        );
        let add = move |_| {
            let (draft, answers) = (draft.clone(), answers.get_value());
            spawn_local(async move {
                if let Err(cause) = app.read_model(draft, Some(answers)).await {
                    fault.try_set(format!("Not added: {cause}."));
                }
            });
        };
        let is_busy = move || app.reading.read().is_some();
        view! {
            <p class="quiet">{told}</p>
            <div class="fields">{fields}</div>
            <p class="warning" role="alert">{fault}</p>
            <div class="row">
                <button class="primary" disabled=is_busy on:click=add>{move || if is_busy() { "Adding…" } else { "Add the model" }}</button>
            </div>
        }
        .into_any()
    };
    dialog(app, Sheet::Checkpoint, "Add a model", body)
}
