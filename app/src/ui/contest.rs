//! Several models' outlines of one image: side by side, or laid over each other.

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use limn_editor::{LabelStyle, ScreenPoint, View};
use limn_imaging::{Finding, ImagePoint, Mask, default_colour};
use wasm_bindgen_futures::spawn_local;

use super::canvas::{Surface, context, draw_overlay, draw_picture};
use super::controls::{choice, dialog, facts, swatch, text_button};
use super::model::{card, timing};
use crate::app::{App, Sheet};
use crate::catalogue::task_title;
use crate::contest::{Contest, Entrant, Outcome};

const REFERENCE: [u8; 3] = [255; 3];
/// The share of a picture that small outlines are enlarged to fill.
const FILLED: f32 = 0.7;
const MOST_ZOOM: f32 = 4.0;

/// The corners of the box round every outline.
type Bounds = Memo<Option<[ImagePoint; 2]>>;

/// A mask, with the one colour that all of its labels take, if they do.
type Layer = (Signal<Option<Mask>>, Option<[u8; 3]>);

pub fn contest(app: App) -> AnyView {
    let overlaid = RwSignal::new(false);
    let body = move || {
        let Some(contest) = Contest::new(app) else { return ().into_any() };
        let start = move || spawn_local(async move { _ = contest.run().await });
        start();
        let entrants: Vec<(Entrant, [u8; 3])> =
            contest.entrants.get_value().into_iter().zip((1..=u8::MAX).cycle().map(default_colour)).collect();
        let tick = |(Entrant { entry, chosen, .. }, _): (Entrant, _)| {
            let change = move |event| {
                chosen.set(event_target_checked(&event));
                start();
            };
            view! { <label><input type="checkbox" prop:checked=chosen on:change=change />{entry.name}</label> }
        };
        let (reference, bounds) = (contest.reference(), Memo::new(move |_| contest.bounds()));
        let has_reference = reference.is_some();
        let layers = entrants.iter().map(|(entrant, colour)| (mask_of(entrant), Some(*colour)));
        let layers = StoredValue::new(
            [(Signal::stored(reference), Some(REFERENCE))].into_iter().chain(layers).collect::<Vec<Layer>>(),
        );
        let stop = move || {
            let waiting =
                contest.entrants.get_value().into_iter().filter(|entrant| entrant.outcome.read_untracked().is_none());
            waiting.for_each(|entrant| entrant.chosen.set(false));
            app.engines().interrupt();
        };
        view! {
            <div class="contest-controls">
                <div class="ticks" role="group" aria-label="Models">{entrants.iter().cloned().map(tick).collect_view()}</div>
                <span class:absent=move || !contest.is_running()>{text_button("Stop", stop)}</span>
                <div class="segments" role="group" aria-label="Layout">
                    {choice("Side by side".into(), move || !overlaid.get(), move || overlaid.set(false))}
                    {choice("Overlaid".into(), move || overlaid.get(), move || overlaid.set(true))}
                </div>
            </div>
            <div class="contest" class:overlaid=overlaid>
                {move || overlaid.get().then(|| picture(app, bounds, layers.get_value()))}
                <ul>{entrants.into_iter().map(|(entrant, colour)| tile(app, contest, entrant, colour, overlaid, bounds)).collect_view()}</ul>
            </div>
            <p class="quiet">
                "Agreement is the mean Dice with the other models."
                {has_reference.then_some(" The reference is outlined in white.")}
            </p>
        }
        .into_any()
    };
    dialog(app, Sheet::Contest, "Compare models", body)
}

fn mask_of(entrant: &Entrant) -> Signal<Option<Mask>> {
    let entrant = entrant.clone();
    Signal::derive(move || entrant.mask())
}

fn tile(
    app: App,
    contest: Contest,
    entrant: Entrant,
    colour: [u8; 3],
    overlaid: RwSignal<bool>,
    bounds: Bounds,
) -> AnyView {
    let (mask, Entrant { entry, task, chosen, outcome }) = (mask_of(&entrant), entrant);
    let (name, guessed) = (entry.name.clone(), task.is_none() && entry.tasks.len() > 1);
    let own_picture = move || {
        let layers = || vec![(Signal::stored(contest.reference()), Some(REFERENCE)), (mask, None)];
        (chosen.get() && !overlaid.get()).then(|| picture(app, bounds, layers()))
    };
    let result = move |found: Outcome| {
        let (Outcome { loaded, run, proposal, .. }, score) = (&found, |dice: f64| format!("{dice:.3}"));
        let verdict = match proposal.finding() {
            Finding::Outlined { doubtful: false, .. } => task_title(proposal.task()),
            Finding::Outlined { .. } => format!("{}, doubtful", task_title(proposal.task())),
            Finding::NothingFound => "Nothing found".into(),
            Finding::Unsupported => "Not a supported kind".into(),
        };
        let rows = [
            ("Result", Some(verdict)),
            ("Size", Some(format!("{:.1} MB", loaded.bytes as f64 / 1e6))),
            ("Time", Some(timing(run))),
            ("Agreement", contest.agreement(&found).map(score)),
            ("Reference Dice", contest.dice_with_reference(&found).map(score)),
        ];
        let about = card(loaded.clone());
        view! {
            {facts(rows.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())}
            <button on:click=move |_| contest.take(found.clone(), guessed)>"Use this mask"</button>
            <details><summary>"Model card"</summary>{about}</details>
        }
        .into_any()
    };
    let state = move || match outcome.get() {
        None => view! { <p class="quiet">"Outlining…"</p> }.into_any(),
        Some(Err(cause)) => view! { <p class="warning">{format!("No outline: {cause}.")}</p> }.into_any(),
        Some(Ok(found)) => result(found),
    };
    view! {
        <li aria-label=name class:absent=move || !chosen.get()>
            <h3>{move || overlaid.get().then(|| swatch(colour))} {entry.name}</h3>
            {own_picture}
            {state}
        </li>
    }
    .into_any()
}

/// The open slice under some outlines, enlarged where those are small.
fn picture(app: App, bounds: Bounds, layers: Vec<Layer>) -> AnyView {
    let (frame, backdrop) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new());
    let surface = Surface::of(frame);
    let view = Memo::new(move |_| {
        let (mut view, surface) =
            (app.read(|editor| View::new(editor.document().mask().size(), editor.scale().1 as f32))?, surface.get());
        view.resize(surface.width, surface.height);
        if let Some([from, to]) = bounds.get().map(|corners| corners.map(|corner| view.to_screen(corner))) {
            let factor = (FILLED * surface.width / (to.x - from.x)).min(FILLED * surface.height / (to.y - from.y));
            if factor > 1.0 {
                view.carry(
                    ScreenPoint::new(from.x.midpoint(to.x), from.y.midpoint(to.y)),
                    view.centre(),
                    factor.min(MOST_ZOOM),
                );
            }
        }
        (surface.width > 0.0).then_some(view)
    });
    Effect::new(move |_: Option<Option<()>>| {
        draw_picture(
            &context(&backdrop.get()?, surface.get()),
            surface.get(),
            view.get()?,
            app.picture.read().as_ref()?,
        );
        Some(())
    });
    let layer = move |(mask, colour): Layer| {
        let canvas = NodeRef::<Canvas>::new();
        Effect::new(move |_: Option<Option<()>>| {
            let (canvas, surface, view) = (canvas.get()?, surface.get(), view.get()?);
            canvas.set_width(0);
            let style =
                |value: u8| LabelStyle { colour: colour.unwrap_or(default_colour(value)), ..LabelStyle::new(value) };
            let overlay = surface.overlay(mask.get()?, (1..=u8::MAX).map(style).collect(), view, 0.0);
            draw_overlay(&context(&canvas, surface), &overlay, None);
            Some(())
        });
        view! { <canvas node_ref=canvas></canvas> }
    };
    view! { <div class="viewport" node_ref=frame><canvas node_ref=backdrop></canvas>{layers.into_iter().map(layer).collect_view()}</div> }
        .into_any()
}
