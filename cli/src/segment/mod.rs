mod options;
mod outlining;
mod output;

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use limn_formats::DecodeError;
use limn_formats::export::{Case, Entry, Export, Format, LabelStyle, Stamp, mask_files};
use limn_imaging::{Calibration, Finding, ScaleSource, Spacing, Unscaled, default_colour};
use limn_model::Model;
use pollster::block_on;
use rayon::prelude::*;

pub use self::options::Arguments;
use self::outlining::{Outlined, outline};
use self::output::Output;
use crate::inputs::{self, Input};
use crate::progress;

struct Run<'a> {
    arguments: &'a Arguments,
    model: Model,
    formats: Vec<Format>,
    export: Export,
    output: Output<'a>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = arguments.choice.load()?;
    ensure!(
        arguments.clicks.is_empty() || model.card().takes_clicks(),
        limn_model::Error::NoClicks(model.card().name.clone())
    );
    let found = inputs::find(&arguments.inputs, Some(&arguments.out));
    found.faults.iter().for_each(|fault| eprintln!("limn: {fault:#}"));
    found.clips.iter().for_each(|clip| println!("{}: passed over; {}", clip.display(), DecodeError::Clip));
    if !found.masks.is_empty() {
        println!("Passed over {} among the images", masks(found.masks.len()));
    }
    ensure!(!found.cases.is_empty(), "there are no images there");

    let formats = [&[Format::Mask, Format::Measurements], &arguments.export[..]].concat();
    let unix_seconds = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().cast_signed();
    let export = Export::new(&formats, Stamp { unix_seconds, random: rand::random() });
    let run = Run { arguments, model, formats, export, output: Output::new(&arguments.out, &found) };
    let bar = progress::bar(found.cases.len());
    let attempt = |(input, stem): (&Input, String)| {
        let outcome = run.case(input, &stem);
        bar.suspend(|| match &outcome {
            Ok((entry, _)) => entry.remarks.iter().for_each(|remark| println!("{}: {remark}", input.name())),
            Err(error) => eprintln!("limn: {error:#}"),
        });
        bar.inc(1);
        outcome.ok()
    };
    let (entries, counts): (Vec<Entry>, Vec<usize>) =
        found.cases.par_iter().zip(output::stems(&found.cases)).filter_map(attempt).unzip();
    bar.finish_and_clear();

    if !entries.is_empty() {
        run.export.finish(entries, &mut |name: &str, bytes: &[u8]| run.output.write(name, bytes))?;
        println!("Wrote {} to {}", masks(counts.iter().sum()), arguments.out.display());
    }
    let tried = found.cases.len() + found.faults.len();
    ensure!(counts.len() == tried, "{} of {tried} files failed", tried - counts.len());
    Ok(())
}

fn masks(count: usize) -> String {
    format!("{count} {}", if count == 1 { "mask" } else { "masks" })
}

impl Run<'_> {
    /// Writes one case's files, and says how many masks are among them.
    fn case(&self, input: &Input, stem: &str) -> Result<(Entry, usize)> {
        let mut stack = input.open()?;
        let mut attempt = || {
            // The extension keeps any dot in the stem from being taken for the start of one.
            let (layout, path) = (stack.layout().clone(), format!("{stem}.case"));
            self.output.check_masks(input, &mask_files(&path, &layout, &self.formats))?;
            let Outlined { frames, task, scan_area } = outline(&mut stack, &self.model, self.arguments)?;

            let given = self.arguments.mm_per_pixel.map(|width| Spacing { x: width, y: width * layout.aspect });
            let label =
                |(value, name): (u8, &String)| LabelStyle { value, name: name.clone(), colour: default_colour(value) };
            let case = Case {
                name: input.name(),
                path,
                calibration: given.map_or(layout.calibration.clone(), |given| {
                    Calibration::uniform(ScaleSource::Given, layout.size, given)
                }),
                layout,
                origin: stack.origin().clone(),
                scan_area: Some(scan_area),
                labels: (1..=u8::MAX).zip(&self.model.card().labels).map(label).collect(),
                frames,
                task,
                model: Some(self.model.card().name.clone()),
                rulers: Vec::new(),
            };
            let sink = &mut |name: &str, bytes: &[u8]| self.output.write(name, bytes);
            let mut entry = block_on(self.export.case(&case, async |frame| stack.frame(frame, None), sink))?;
            entry.remarks.splice(0..0, remarks(&case));
            anyhow::Ok((entry, if case.layout.is_volume() { 1 } else { case.frames.iter().flatten().count() }))
        };
        attempt().with_context(|| input.name())
    }
}

/// What the user should be told of a case's outlines and scale.
fn remarks(case: &Case) -> impl Iterator<Item = String> {
    let findings: Vec<Finding> =
        case.frames.iter().flatten().filter(|it| !it.edited).filter_map(|it| it.finding).collect();
    let doubtful =
        findings.iter().filter(|finding| matches!(finding, Finding::Outlined { doubtful: true, .. })).count();
    let outline = match findings[..] {
        [] => None,
        [Finding::Unsupported, ..] => {
            Some("not a supported kind of image; the mask is empty (--task overrides this)".into())
        }
        _ if findings.iter().all(|finding| *finding == Finding::NothingFound) => {
            Some("nothing found; the mask is empty".into())
        }
        _ if doubtful == 0 => None,
        [_] => Some("doubtful; check the outline".into()),
        _ => Some(format!("doubtful on {doubtful} of {} frames; check the outlines", findings.len())),
    };
    let is_stale = matches!(case.calibration, Calibration::Stale { .. });
    let scale =
        is_stale.then(|| format!("{}, so figures are in pixels (--mm-per-pixel gives a scale)", Unscaled::Stale));
    outline.into_iter().chain(scale)
}
