//! The selected label's sizes, and the scale that they are in.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use limn_editor::{Command, Editor, Tool};
use limn_imaging::measure::{self, Extras, Lesion};
use limn_imaging::{Label, Mask, Scale, ScaleSource, Unscaled};

use super::controls::{choice, command, facts};
use crate::app::App;

/// The panel offers this many of a label's parts. Exports list them all.
const LISTED: usize = 6;
/// In milliseconds: a little over one frame of the display.
const DELAY: u32 = 20;

/// The figures that several views show, worked out once for each change of the mask.
#[derive(Clone, Copy)]
pub struct Measured {
    lesions: RwSignal<Vec<Lesion>>,
    chosen: RwSignal<usize>,
    extras: Memo<Option<Extras>>,
    /// Each stored frame's mask, and how many pixels the label has in it.
    counted: Memo<(Label, Vec<(Mask, usize)>)>,
}

impl Measured {
    pub fn new(app: App) -> Self {
        let subject = app.watch(|editor| (editor.document().mask().clone(), editor.label().value, editor.scale()));
        let lesions = RwSignal::new(Vec::new());
        // Measuring waits for the mask to be drawn, and a newer mask drops the wait.
        Effect::new(move |_: Option<Timeout>| {
            let subject = subject.get().filter(|_| !app.playing.get());
            let list = |(mask, label, (calibration, aspect))| {
                measure::lesions(&mask, label, &calibration, aspect).take(LISTED).collect()
            };
            Timeout::new(DELAY, move || lesions.set(subject.map(list).unwrap_or_default()))
        });
        let extras = app.watch(move |editor| {
            let chosen = app.current.get().and_then(|case| case.record.read().task.clone());
            let task = editor.document().source().map(|source| source.task.clone()).or(chosen);
            Extras::for_task(&task.unwrap_or_default())
        });
        let version = app.watch(move |editor| (app.version(), editor.label().value));
        let counted = Memo::new(move |before: Option<&(Label, Vec<(Mask, usize)>)>| {
            let label = version.get().map_or(0, |(.., label)| label);
            let known = before.filter(|(other, _)| *other == label).map_or(&[][..], |(_, counts)| counts);
            let count = |(index, mask): (usize, &Mask)| {
                let kept = known.get(index).filter(|(other, _)| other == mask).cloned();
                kept.unwrap_or_else(|| (mask.clone(), measure::pixel_count(mask, label)))
            };
            let counts = |editor: &Editor| {
                let frames = editor.document().frames();
                frames.iter().filter(|_| frames.len() > 1).enumerate().map(count).collect()
            };
            (label, untrack(|| app.read(counts)).unwrap_or_default())
        });
        Self { lesions, chosen: RwSignal::new(0), extras, counted }
    }

    fn place(self) -> usize {
        Some(self.chosen.get()).filter(|&place| place < self.lesions.read().len()).unwrap_or(0)
    }

    pub fn lesion(self) -> Option<Lesion> {
        self.lesions.read().get(self.place()).cloned()
    }

    pub fn extras(self) -> Extras {
        self.extras.get().unwrap_or(Extras::None)
    }

    /// For each stored frame, if there are several.
    pub fn pixel_counts(self) -> Vec<usize> {
        self.counted.read().1.iter().map(|&(_, count)| count).collect()
    }
}

/// With as many places as the outline can vouch for.
fn figure(value: f64, scale: Scale, power: &str) -> String {
    let places = if scale.source.is_err() { 0 } else { usize::from(value < 1000.0) + usize::from(value < 1.0) };
    format!("{value:.places$} {}{power}", scale.unit())
}

pub fn length(value: f64, scale: Scale) -> String {
    figure(value, scale, "")
}

pub fn area(value: f64, scale: Scale) -> String {
    figure(value, scale, "²")
}

fn millilitres(value: f64) -> String {
    format!("{value:.*} mL", 1 + usize::from(value < 10.0) + usize::from(value < 1.0))
}

fn rows(lesion: &Lesion, extras: Extras) -> Vec<(&'static str, String)> {
    let scale = lesion.scale;
    let mut rows = vec![
        ("Longest diameter", length(lesion.longest.length, scale)),
        ("Perpendicular", length(lesion.perpendicular.length, scale)),
        ("Area", area(lesion.area, scale)),
        ("Perimeter", length(lesion.perimeter, scale)),
    ];
    match (extras, lesion.ellipse) {
        (Extras::Skin, _) => rows.extend([
            ("Asymmetry", format!("{:.0}%", lesion.asymmetry * 100.0)),
            ("Border irregularity", format!("{:.2}", lesion.irregularity)),
        ]),
        (Extras::Ultrasound, _) => rows.push(("Depth to width", format!("{:.2}", lesion.depth_to_width))),
        (Extras::Head, Some(ellipse)) => {
            rows.splice(
                ..2,
                [
                    ("Head circumference", length(ellipse.circumference, scale)),
                    ("Ellipse, long axis", length(ellipse.diameters[0], scale)),
                    ("Ellipse, short axis", length(ellipse.diameters[1], scale)),
                ],
            );
        }
        _ => {}
    }
    rows
}

pub fn measurements(app: App, measured: Measured) -> AnyView {
    let voxel = app.watch(|editor| {
        let calibration = editor.document().calibration(editor.layout());
        editor.layout().is_volume().then(|| measure::voxel_volume(editor.layout(), &calibration))
    });
    let rulers = app.watch(|editor| {
        let (calibration, aspect) = editor.scale();
        editor
            .document()
            .rulers()
            .into_iter()
            .map(|ends| measure::ruler(ends, &calibration, aspect))
            .collect::<Vec<_>>()
    });
    let table = move || {
        let mut all = measured.lesion().map(|lesion| rows(&lesion, measured.extras())).unwrap_or_default();
        if let Some(voxel) = voxel.get().flatten() {
            let count: usize = measured.pixel_counts().iter().sum();
            let volume = voxel.map_or(format!("{count} voxels"), |each| millilitres(count as f64 * each / 1000.0));
            all.insert(0, ("Volume", volume));
        }
        all.extend(rulers.get().into_iter().flatten().map(|(span, scale)| ("Ruler", length(span, scale))));
        facts(all.into_iter().map(|(name, value)| (name.into(), value)).collect())
    };
    let count = Memo::new(move |_| measured.lesions.read().len());
    let parts = move || {
        let part = |place: usize| {
            choice((place + 1).to_string(), move || measured.place() == place, move || measured.chosen.set(place))
        };
        let buttons = (0..count.get()).map(part).collect_view();
        (count.get() > 1)
            .then(|| view! { <div class="segments" role="group" aria-label="Lesion, largest first"><span class="quiet">"Lesion"</span>{buttons}</div> })
    };
    let general = app.watch(|editor| {
        let (calibration, aspect) = editor.scale();
        calibration.scale_over(&[], aspect)
    });
    // Something that is in pixels is what most needs explaining.
    let scale = Memo::new(move |_| {
        let rulers = rulers.get().into_iter().flatten().map(|(_, scale)| scale);
        let used: Vec<Scale> = measured.lesion().map(|lesion| lesion.scale).into_iter().chain(rulers).collect();
        used.iter().find(|scale| scale.source.is_err()).or(used.first()).copied().or(general.get())
    });
    view! {
        <section class="measurements" aria-label="Measurements">
            <div class="heading"><h2>"Measurements"</h2> {command(app, Command::ShowMeasurements, "square")}</div>
            {parts}
            {table}
            {move || scale.get().map(|scale| source(app, scale))}
        </section>
    }
    .into_any()
}

fn source(app: App, Scale { spacing, source }: Scale) -> AnyView {
    let step = |step: f64| format!("{step:.*}", (2.0 - step.log10().floor()).clamp(0.0, 8.0) as usize);
    let (x, y) = (step(spacing.x), step(spacing.y));
    let text = match source {
        Ok(source) => {
            format!("{} mm a pixel, from {}.", if x == y { x } else { format!("{x} × {y}") }, source.describe())
        }
        Err(reason) => format!("In pixels, as {reason}."),
    };
    let is_drawn = source == Ok(ScaleSource::DrawnLine);
    let act = move |_| {
        if is_drawn {
            app.edit(Editor::forget_calibration);
        } else {
            app.run(Command::Use(Tool::Ruler));
            app.sheet.set(None);
        }
    };
    let is_surprising = source.is_err_and(|reason| reason != Unscaled::Unknown);
    view! {
        <p class="scale quiet">
            <span class:warning=is_surprising>{text}</span>" "
            <button class="link" on:click=act>{if is_drawn { "Remove scale" } else { "Set scale" }}</button>
        </p>
    }
    .into_any()
}

/// Where the user says how long the latest ruler really is.
pub fn known_length(app: App) -> AnyView {
    let possible = app.watch(Editor::can_calibrate);
    let calibrate = move |event: web_sys::Event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let typed = input.value();
        let number = typed.trim().to_lowercase().trim_end_matches("mm").trim().replace(',', ".").parse::<f64>();
        match number.ok().filter(|number| number.is_finite() && *number > 0.0) {
            Some(millimetres) => app.edit(|editor| editor.calibrate(millimetres)),
            None if typed.trim().is_empty() => {}
            None => return app.notify(format!("“{typed}” is not a length in millimetres, such as 10 or 2.5.")),
        }
        input.set_value("");
        drop(input.blur());
    };
    view! {
        <label class="known" title="Draw along something of known length, then type that length to set the scale">
            <span class="quiet">"True length"</span>
            <input type="text" inputmode="decimal" disabled=move || possible.get() != Some(true) on:change=calibrate />
            <span class="quiet">"mm"</span>
        </label>
    }
    .into_any()
}
