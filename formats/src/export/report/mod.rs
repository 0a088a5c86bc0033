//! A page to print. It is HTML with no script, since a browser has fonts for any user's language and a PDF would need
//! them inside it.

mod picture;

use limn_imaging::measure::{Extras, Lesion};
use limn_imaging::{Finding, Image, Kind};

use super::figures::{self, Figures};
use super::{Case, LabelStyle, Stamp};

pub const DISCLAIMER: &str = "For annotation and research. Not a diagnostic device.";
/// As many as fit side by side, and as many rulers or volumes as fit on two lines.
const MOST_LESIONS: usize = 4;
const MOST_LISTED: usize = 8;

pub fn page(case: &Case, figures: &Figures, frame: u32, image: &Image, stamp: Stamp) -> String {
    let lesions = figures.lesions(frame);
    let shown = &lesions[..lesions.len().min(MOST_LESIONS)];
    let more = match lesions.len() - shown.len() {
        0 => String::new(),
        count => format!("<p class=\"more\">Smaller parts that are outlined but not listed: {count}.</p>"),
    };
    let facts = facts(case, figures, frame)
        .into_iter()
        .map(|(term, fact)| format!("<dt>{term}</dt><dd>{}</dd>", escape(&fact)));
    let ([year, month, day, hour, minute, _], name) = (stamp.civil(), escape(split_name(case).1));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{name}</title>\n<style>\n{style}</style>\n\
         <header><h1>{name}</h1><p>{year:04}-{month:02}-{day:02} {hour:02}:{minute:02} UTC</p></header>\n\
         {picture}\n{table}{more}\n<dl>{facts}</dl>\n<footer>Limn {version}. {DISCLAIMER}</footer>\n</html>\n",
        style = include_str!("style.css"),
        picture = picture::svg(case, frame, image, shown, figures.extras),
        table = table(case, shown, figures.extras),
        facts = facts.collect::<String>(),
        version = env!("CARGO_PKG_VERSION"),
    )
}

/// Its folder, and its own name.
fn split_name(case: &Case) -> (&str, &str) {
    case.name.rsplit_once(['/', '\\']).unwrap_or(("", &case.name))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn css(colour: [u8; 3]) -> String {
    format!("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2])
}

/// A column for each lesion.
fn table(case: &Case, lesions: &[(usize, Lesion)], extras: Extras) -> String {
    if lesions.is_empty() {
        return "<p>Nothing is outlined.</p>".into();
    }
    let row = |title: &str, cell: &dyn Fn(&Lesion) -> String| {
        let cells: String = lesions.iter().map(|(_, lesion)| format!("<td>{}</td>", cell(lesion))).collect();
        format!("<tr><th>{title}</th>{cells}</tr>")
    };
    let length = |title: &str, length: fn(&Lesion) -> Option<f64>| {
        row(title, &|lesion| {
            length(lesion).map_or("–".into(), |length| format!("{length:.1} {}", lesion.scale.unit()))
        })
    };
    let ratio = |title: &str, ratio: fn(&Lesion) -> f64| row(title, &|lesion| format!("{:.2}", ratio(lesion)));
    let rows = [
        length("Longest diameter", |lesion| Some(lesion.longest.length)),
        length("Perpendicular diameter", |lesion| Some(lesion.perpendicular.length)),
        length("Perimeter", |lesion| Some(lesion.perimeter)),
        row("Area", &|lesion| format!("{:.1} {}²", lesion.area, lesion.scale.unit())),
        match extras {
            Extras::None => String::new(),
            Extras::Skin => {
                row("Asymmetry", &|it| format!("{:.0}%", it.asymmetry * 100.0))
                    + &ratio("Border irregularity", |it| it.irregularity)
            }
            Extras::Ultrasound => ratio("Depth to width", |lesion| lesion.depth_to_width),
            Extras::Head => length("Ellipse circumference", |lesion| Some(lesion.ellipse?.circumference)),
        },
    ];
    let heading = |(number, (label, _)): (u32, &(usize, Lesion))| {
        let (label, number) =
            (&case.labels[*label], if lesions.len() > 1 { format!("{number}. ") } else { String::new() });
        format!("<th><i style=\"background:{}\"></i>{number}{}</th>", css(label.colour), escape(&label.name))
    };
    let headings: String = (1..).zip(lesions).map(heading).collect();
    format!("<table><thead><tr><th></th>{headings}</tr></thead><tbody>{}</tbody></table>", rows.concat())
}

/// Terms and plain texts.
fn facts(case: &Case, figures: &Figures, frame: u32) -> Vec<(&'static str, String)> {
    let list = |items: Vec<String>| match items.len().saturating_sub(MOST_LISTED) {
        0 => items.join("; "),
        more => format!("{}; and {more} more", items[..MOST_LISTED].join("; ")),
    };
    let volume = |label: &LabelStyle| {
        let voxels = case.layout.is_volume().then(|| figures.voxels(label)).filter(|&voxels| voxels > 0)?;
        let amount =
            figures.voxel.map_or(format!("{voxels} voxels"), |voxel| format!("{:.1} mm³", voxel * voxels as f64));
        Some(format!("{}: {amount}", label.name))
    };
    let rulers = case.rulers.iter().map(|ruler| figures::ruler(case, ruler));
    let (size, number, count) = (case.layout.size, frame + 1, case.layout.frames);
    let image = match case.layout.kind {
        Kind::Still => format!("{size} pixels"),
        Kind::Loop { .. } => format!("{size} pixels; frame {number} of {count}, where the outline is largest"),
        Kind::Volume { .. } => format!("{size} pixels; slice {number} of {count}, where the outline is largest"),
    };
    let scale = figures.scale(frame);
    let scale = match scale.source {
        Ok(source) => format!("{:.4} × {:.4} mm a pixel, from {}", scale.spacing.x, scale.spacing.y, source.describe()),
        Err(reason) => format!("None, so figures are in pixels: {reason}"),
    };
    let finding = case.frames[frame as usize].as_ref().and_then(|outline| outline.finding);
    let outline = match (case.is_edited(), finding) {
        (true, Some(_)) => "By the model, then edited",
        (true, None) => "Drawn or edited by hand",
        (false, Some(Finding::Outlined { doubtful: true, .. })) => "By the model, which is doubtful of it; not edited",
        (false, Some(Finding::Unsupported)) => "None: the model does not know this kind of image",
        (false, Some(_)) => "By the model; not edited",
        (false, None) => "Imported; not edited",
    };
    let facts = [
        ("Volume", list(case.labels.iter().filter_map(volume).collect())),
        ("Rulers", list(rulers.map(|(length, scale)| format!("{length:.1} {}", scale.unit())).collect())),
        ("Scale", scale),
        ("Image", image),
        ("Folder", split_name(case).0.into()),
        ("Task", case.task.clone().filter(|_| finding != Some(Finding::Unsupported)).unwrap_or_default()),
        ("Model", case.model.clone().unwrap_or_default()),
        ("Outline", format!("{outline}; {}", if case.is_accepted() { "accepted" } else { "not yet accepted" })),
    ];
    facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect()
}
