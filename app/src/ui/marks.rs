//! The lines and words over the image: a gesture's guides, the scan area, diameters and rulers.

use leptos::prelude::*;
use limn_editor::{Guide, ScreenPoint, View};
use limn_imaging::measure::{Extras, Lesion, ruler};
use limn_imaging::{Direction, ImagePoint, Rect, Side};

use super::measurements::{Measured, length};
use crate::app::App;

/// About the width of a caption's letters, by which one is kept from running off the screen.
const LETTER: f32 = 8.0;

/// A line on the image, in the style that its class names.
#[derive(Clone, PartialEq)]
struct Mark {
    class: &'static str,
    line: Vec<ImagePoint>,
    handles: Vec<ImagePoint>,
    /// Written beyond the line's end.
    caption: String,
}

impl Mark {
    fn plain(class: &'static str, line: Vec<ImagePoint>) -> Self {
        Self { class, line, handles: Vec::new(), caption: String::new() }
    }

    fn of_guide(Guide { side, line, handles }: Guide) -> Self {
        let class = side.map_or("area", |side| if side == Side::Include { "include" } else { "exclude" });
        Self { handles, ..Self::plain(class, line) }
    }

    fn of_area(area: Rect) -> Self {
        let (width, height) = (area.size.width as f32, area.size.height as f32);
        let corners = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height), (0.0, 0.0)];
        Self::plain("area", corners.map(|(x, y)| area.to_outer(ImagePoint::new(x, y))).into())
    }

    fn of_lesion(lesion: &Lesion, extras: Extras) -> Vec<Self> {
        if let Some(ellipse) = lesion.ellipse.filter(|_| extras == Extras::Head) {
            let mut line = ellipse.outline();
            let axes = [0, line.len() / 4].map(|at| [line[at], line[at + line.len() / 2]]);
            line.push(line[0]);
            let axes = axes
                .into_iter()
                .zip(ellipse.diameters)
                .map(|(ends, span)| Self::of_length("diameter", ends, length(span, lesion.scale)));
            return axes.chain([Self::plain("area", line)]).collect();
        }
        let diameters = [lesion.longest, lesion.perpendicular];
        diameters
            .map(|diameter| Self::of_length("diameter", diameter.ends, length(diameter.length, lesion.scale)))
            .into()
    }

    fn of_length(class: &'static str, mut ends: [ImagePoint; 2], caption: String) -> Self {
        // The caption goes to the right of a flat line and below a steep one.
        let is_flat = (ends[0].x - ends[1].x).abs() > (ends[0].y - ends[1].y).abs();
        ends.sort_by(|a, b| if is_flat { a.x.total_cmp(&b.x) } else { a.y.total_cmp(&b.y) });
        Self { caption, ..Self::plain(class, ends.into()) }
    }
}

pub fn marks(app: App, measured: Measured) -> AnyView {
    let view = app.watch(|editor| editor.view);
    let marks = app.watch(move |editor| {
        let (look, (calibration, aspect), area) = (app.look.get(), editor.scale(), editor.document().scan_area());
        let mut marks: Vec<Mark> = Vec::new();
        marks.extend((area.size != editor.document().mask().size()).then(|| Mark::of_area(area)));
        if look.diameters && !editor.in_gesture() && !app.playing.get() {
            marks.extend(measured.lesion().iter().flat_map(|lesion| Mark::of_lesion(lesion, measured.extras())));
        }
        marks.extend(editor.rulers().into_iter().map(|ends| {
            let (span, scale) = ruler(ends, &calibration, aspect);
            Mark { handles: ends.into(), ..Mark::of_length("ruler", ends, length(span, scale)) }
        }));
        marks.extend(editor.guides().into_iter().map(Mark::of_guide));
        marks.retain(|_| !look.mask_hidden);
        marks
    });
    let sides = app.watch(|editor| editor.layout().is_volume().then(|| editor.plane().directions()));
    view! {
        <g>{move || Some(marks.get()?.into_iter().zip(std::iter::repeat(view.get()?)).map(draw).collect_view())}</g>
        <g class="compass">{move || sides.get().flatten().map(compass)}</g>
    }
    .into_any()
}

fn draw((Mark { class, line, handles, caption }, view): (Mark, View)) -> AnyView {
    let line: Vec<ScreenPoint> = line.into_iter().map(|point| view.to_screen(point)).collect();
    let points: String = line.iter().map(|at| format!("{:.1},{:.1} ", at.x, at.y)).collect();
    // The sign tells the sides apart for those who cannot tell the colours.
    let (radius, sign) = match class {
        "include" => (6, "M-3 0h6M0 -3v6"),
        "exclude" => (6, "M-3 0h6"),
        _ => (3, ""),
    };
    let handle = |at: ScreenPoint| view! { <g transform=format!("translate({} {})", at.x, at.y)><circle r=radius /><path d=sign /></g> };
    let words = line.first().zip(line.last()).filter(|_| !caption.is_empty()).map(|(from, to)| {
        let is_flat = (to.x - from.x).abs() > (to.y - from.y).abs();
        let right = 2.0 * view.centre().x;
        let (x, y, anchor) = match is_flat {
            true if (right - 8.0 - LETTER * caption.len() as f32..right).contains(&to.x) => {
                (right - 4.0, to.y - 8.0, "end")
            }
            true => (to.x + 8.0, to.y + 4.0, "start"),
            false => (to.x, to.y + 18.0, "middle"),
        };
        view! { <text x=x y=y text-anchor=anchor>{caption}</text> }
    });
    view! {
        <g class=class>
            <polyline class="shade" points=points.clone() />
            <polyline points=points />
            {handles.into_iter().map(|point| handle(view.to_screen(point))).collect_view()}
            {words}
        </g>
    }
    .into_any()
}

/// Names the patient's side at each edge, given those to the right and at the bottom.
fn compass([right, bottom]: [Direction; 2]) -> impl IntoView {
    let letters = |direction| match direction {
        Direction::Left | Direction::Right => ["R", "L"],
        Direction::Posterior | Direction::Anterior => ["A", "P"],
        Direction::Inferior | Direction::Superior => ["S", "I"],
    };
    let places = [("0", "50%", 12, 4), ("100%", "50%", -12, 4), ("50%", "0", 0, 16), ("50%", "100%", 0, -6)];
    let letters = [letters(right), letters(bottom)].concat().into_iter().zip(places);
    letters
        .map(|(letter, (x, y, dx, dy))| view! { <text x=x y=y dx=dx dy=dy text-anchor="middle">{letter}</text> })
        .collect_view()
}
