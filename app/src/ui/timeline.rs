//! The strip under a loop or a volume: where the open frame is, and the label's area in each.

use leptos::prelude::*;
use limn_editor::{Command, Editor};
use limn_imaging::{Kind, Slice, measure};

use super::controls::command;
use super::measurements::{Measured, area};
use crate::app::App;

pub fn timeline(app: App, measured: Measured) -> AnyView {
    let present = Memo::new(move |_| app.read(|editor| editor.layout().frames > 1) == Some(true));
    (move || present.get().then(|| untrack(|| strip(app, measured)))).into_any()
}

fn strip(app: App, measured: Measured) -> AnyView {
    let slice = app.watch(|editor| editor.document().slice());
    let count = Memo::new(move |_| slice.get().map_or(1, Slice::count));
    let index = move || slice.get().map_or(0, Slice::index);
    let scrub = move |event| {
        app.playing.set(false);
        let wanted = event_target_value(&event).parse().unwrap_or(1u32) - 1;
        app.edit(|editor| _ = editor.show(editor.document().slice().at(wanted)));
    };
    let period = app.watch(|editor| match editor.layout().kind {
        Kind::Loop { frame_milliseconds } => Some(frame_milliseconds),
        _ => None,
    });
    let time = move || period.get().flatten().map(|period| format!("{:.2} s", f64::from(index()) * period / 1000.0));
    view! {
        <div class="timeline">
            <div class="row">
                {command(app, Command::PreviousFrame, "square fine")}
                {command(app, Command::Play, "square")}
                {command(app, Command::NextFrame, "square fine")}
            </div>
            <div class="track">
                {plot(app, measured, count)}
                <input type="range" aria-label="Frame" min="1" max=count prop:value=move || count.with(|_| index() + 1) on:input=scrub />
            </div>
            <p class="position"><span>{move || index() + 1} " / " {count}</span> <span class="quiet">{time}</span></p>
            <div class="row fills">
                {[Command::OutlineAll, Command::CarryForward, Command::Interpolate].map(|fill| command(app, fill, ""))}
            </div>
        </div>
    }
    .into_any()
}

/// Areas are counted on the stored frames, so there is no curve across them.
fn plot(app: App, measured: Measured, count: Memo<u32>) -> AnyView {
    let state = app.watch(move |editor| (app.version(), editor.document().slice().normal()));
    let keys = move || {
        let keys = state.get().and_then(|_| untrack(|| app.read(Editor::key_frames))).unwrap_or_default();
        keys.into_iter().map(|key| format!("M{} 1v0.2", key.index())).collect::<String>()
    };
    let curve = Memo::new(move |_| {
        let counts = state.get().filter(|&(.., normal)| normal == 2).map(|_| measured.pixel_counts())?;
        let (peak, &most) = counts.iter().enumerate().max_by_key(|&(_, count)| count).filter(|&(_, &most)| most > 0)?;
        let (outlined, caption) =
            untrack(|| app.read(|editor| (editor.document().outlined_frames(), largest(editor, peak))))?;
        let point = |(index, count): (usize, &usize)| {
            // A frame that nobody has looked at is a gap, and not an area of nothing.
            let joined = index > 0 && outlined.get(index - 1) == Some(&true);
            let step = format!("{}{index} {:.3}h0", if joined { "L" } else { "M" }, 1.0 - *count as f32 / most as f32);
            (outlined.get(index) == Some(&true)).then_some(step)
        };
        Some((counts.iter().enumerate().filter_map(point).collect::<String>(), caption))
    });
    let caption = move || curve.get().map(|(_, caption)| caption);
    view! {
        <svg
            role="img"
            aria-label=move || caption().unwrap_or("No areas to plot".into())
            viewBox=move || format!("0 -0.1 {} 1.3", count.get().max(2) - 1)
            preserveAspectRatio="none"
        >
            <path class="curve" d=move || curve.get().map(|(path, _)| path) />
            <path class="keys" d=keys />
        </svg>
        <span class="caption quiet" aria-hidden="true">{caption}</span>
    }
    .into_any()
}

fn largest(editor: &Editor, frame: usize) -> String {
    let (document, layout) = (editor.document(), editor.layout());
    let calibration = document.calibration(layout);
    let Some(mask) = document.frames().get(frame) else { return String::new() };
    let lesions: Vec<_> = measure::lesions(mask, editor.label().value, &calibration, layout.aspect).collect();
    let in_one_unit =
        lesions.first().filter(|first| lesions.iter().all(|other| other.scale.unit() == first.scale.unit()));
    let total =
        in_one_unit.map(|first| format!(" {}", area(lesions.iter().map(|lesion| lesion.area).sum(), first.scale)));
    format!("Area by frame. Largest{} at {}", total.unwrap_or_default(), frame + 1)
}
