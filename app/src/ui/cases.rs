//! The worklist. Only the rows in sight exist, so its length costs nothing.

use icondata_lu as lucide;
use leptos::html;
use leptos::prelude::*;
use limn_editor::Status;
use limn_imaging::Finding;

use super::controls::{choice, icon};
use crate::app::App;
use crate::case::{Activity, Case, Record};
use crate::catalogue::task_title;

const ROW_HEIGHT: usize = 56;
/// Enough to fill the tallest screen.
const ROWS: usize = 44;

pub fn list(app: App) -> AnyView {
    let (scroller, scrolled) = (NodeRef::<html::Div>::new(), RwSignal::new(0));
    let first = Memo::new(move |_| (scrolled.get() as usize / ROW_HEIGHT).saturating_sub(4));
    let in_sight = move || app.cases.read().iter().copied().skip(first.get()).take(ROWS).collect::<Vec<_>>();
    let place = Memo::new(move |_| app.place());
    Effect::new(move |_: Option<Option<()>>| {
        let (scroller, top) = (scroller.get()?, (place.get()? * ROW_HEIGHT) as i32);
        scroller
            .set_scroll_top(scroller.scroll_top().max(top + 2 * ROW_HEIGHT as i32 - scroller.client_height()).min(top));
        Some(())
    });
    let count = move |status| Memo::new(move |_| app.count(status));
    let (accepted, new, total) = (count(Status::Accepted), count(Status::New), move || app.cases.read().len());

    let doubtful_first = RwSignal::new(false);
    // While the background works, rows stay where they are; they are sorted again when it is done.
    let finished = Memo::new(move |_| new.get() == 0);
    Effect::new(move || {
        finished.track();
        app.sort(doubtful_first.get());
    });
    let task = Memo::new(move |_| {
        let source =
            app.current.get()?.record.read().source.clone().filter(|source| source.finding != Finding::Unsupported);
        source.map(|source| source.task).filter(|task| app.task.read().as_ref() != Some(task))
    });
    let for_all = move |task: String| {
        let name = format!("Treat all as {}", task_title(&task).to_lowercase());
        view! { <button class="link" on:click=move |_| app.use_task_for_all(task.clone())>{name}</button> }
    };
    let pause = move |_| {
        app.paused.update(|paused| *paused ^= true);
        app.survey();
    };
    view! {
        <nav class="cases" aria-label="Cases">
            <div class="summary">
                <h2>{accepted} " of " {total} " accepted"</h2>
                <div class="segments" role="group" aria-label="Order">
                    {choice("As added".into(), move || !doubtful_first.get(), move || doubtful_first.set(false))}
                    {choice("Doubtful first".into(), move || doubtful_first.get(), move || doubtful_first.set(true))}
                </div>
                <div class="row" class:absent=finished>
                    <progress aria-label="Cases outlined" max=total value=move || total().saturating_sub(new.get())></progress>
                    <button class="link" on:click=pause>{move || if app.paused.get() { "Resume" } else { "Pause" }}</button>
                </div>
            </div>
            <div class="scroller" node_ref=scroller on:scroll=move |event| scrolled.set(event_target::<web_sys::Element>(&event).scroll_top().max(0))>
                <ul
                    style:height=move || format!("{}px", total() * ROW_HEIGHT)
                    style:padding-top=move || format!("{}px", first.get() * ROW_HEIGHT)
                >
                    <For each=in_sight key=|&case| case children=move |case| row(app, case) />
                </ul>
            </div>
            <div class="summary">{move || task.get().map(for_all)}</div>
        </nav>
    }
    .into_any()
}

fn row(app: App, case: Case) -> impl IntoView {
    let thumbnail = Memo::new(move |_| case.record.read().thumbnail.clone());
    let state = Memo::new(move |_| state(&case.record.read(), &case.activity.read()));
    let mark = move || match state.get().0 {
        "done" => Some(icon(lucide::LuCircleCheck)),
        "warning" => Some(icon(lucide::LuTriangleAlert)),
        _ => None,
    };
    let open = move |_| {
        app.select(case);
        app.sheet.set(None);
    };
    let name = case.name();
    view! {
        <li style:height=format!("{ROW_HEIGHT}px")>
            <button title=name.clone() aria-current=move || (app.current.get() == Some(case)).to_string() on:click=open>
                <span class="thumbnail">{move || thumbnail.get().map(|source| view! { <img src=source alt="" /> })}</span>
                <span class="name">{name.rsplit('/').next().map(String::from)}</span>
                <span class=move || format!("state {}", state.get().0)>{mark} {move || state.get().1}</span>
            </button>
        </li>
    }
}

/// A class and a word.
fn state(record: &Record, activity: &Activity) -> (&'static str, &'static str) {
    match (record.status, record.source.as_ref().map(|source| source.finding)) {
        (Status::Accepted, _) => ("done", "Accepted"),
        (Status::Corrected, _) => ("", "Corrected"),
        (Status::Imported, _) => ("", "Imported"),
        _ if matches!(activity, Activity::Failed(_)) => ("warning", "Failed"),
        (Status::New, _) => ("", "New"),
        (_, Some(Finding::Unsupported)) => ("warning", "Not recognised"),
        (_, Some(Finding::NothingFound)) => ("", "Nothing found"),
        _ if record.is_doubtful() => ("warning", "Doubtful"),
        _ => ("", "Suggested"),
    }
}
