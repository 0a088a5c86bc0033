mod jobs;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use limn_formats::{decode_image, encode_mask};
use limn_imaging::{Finding, ImagePoint, Prompt, Side, Stroke};
use limn_model::Model;
use pollster::block_on;
use rayon::prelude::*;
use serde::Serialize;

use self::jobs::Job;
use crate::{files, models, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// Images, and folders to search for them
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The folder for the masks and measurements.csv
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    choice: models::Choice,
    /// A pixel to include (+) or exclude (-), counted from 0 at the top left. Repeat it for more, in order
    #[arg(long = "click", value_name = "X,Y,+|-", value_parser = parse_click, allow_hyphen_values = true)]
    clicks: Vec<Stroke>,
    /// The images' scale, for areas in square millimetres
    #[arg(long, value_name = "MM", value_parser = parse_scale)]
    mm_per_pixel: Option<f64>,
}

fn parse_click(text: &str) -> Result<Stroke> {
    let (x, y, side) = match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [x, y, "+"] => (x, y, Side::Include),
        [x, y, "-"] => (x, y, Side::Exclude),
        _ => bail!("write X,Y,+ to include a place, or X,Y,- to exclude it"),
    };
    let [x, y] = [x, y].map(|number| number.parse::<f32>().map(f32::floor));
    Ok(Stroke::click(side, ImagePoint::new(x? + 0.5, y? + 0.5)))
}

fn parse_scale(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|scale: &f64| scale.is_finite() && *scale > 0.0)
        .context("write a number above 0, such as 0.05")
}

/// A row of measurements.csv.
#[derive(Serialize)]
struct Row {
    file: String,
    mask: String,
    task: String,
    result: &'static str,
    confidence: Option<String>,
    area_px: usize,
    area_mm2: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = arguments.choice.load()?;
    ensure!(
        arguments.clicks.is_empty() || model.card().takes_clicks(),
        limn_model::Error::NoClicks(model.card().name.clone())
    );
    let jobs = jobs::plan(&arguments.inputs, &arguments.out);
    ensure!(!jobs.is_empty(), "there are no images there");

    let (count, bar) = (jobs.len(), progress::bar(jobs.len()));
    let attempt = |job: Result<Job>| {
        let outcome = job.and_then(|job| Ok((segment(&job, &model, arguments)?, job)));
        match &outcome {
            Ok(((_, Some(remark)), job)) => bar.suspend(|| println!("{}: {remark}", job.image.display())),
            Ok(_) => {}
            Err(error) => bar.suspend(|| eprintln!("limn: {error:#}")),
        }
        bar.inc(1);
        outcome.ok().map(|((row, _), _)| row)
    };
    let rows: Vec<Row> = jobs.into_par_iter().filter_map(attempt).collect();
    bar.finish_and_clear();

    if !rows.is_empty() {
        files::write_csv(&arguments.out.join("measurements.csv"), &rows)?;
        println!(
            "Wrote {} {} to {}",
            rows.len(),
            if rows.len() == 1 { "mask" } else { "masks" },
            arguments.out.display()
        );
    }
    ensure!(rows.len() == count, "{} of {count} files failed", count - rows.len());
    Ok(())
}

/// Writes one image's mask. Returns its row, and anything that the user should be told of it.
fn segment(job: &Job, model: &Model, arguments: &Arguments) -> Result<(Row, Option<&'static str>)> {
    let name = || files::named(&job.image);
    let image = files::parse(&job.image, decode_image)?;
    let analysis = block_on(model.analyse(&image, arguments.choice.task.as_deref())).with_context(name)?;
    let suggestion = &analysis.suggestion;

    let (mut prompt, mut logits) = (Prompt::new(image.size()), suggestion.logits.clone());
    for click in &arguments.clicks {
        let ImagePoint { x, y } = click.points[0];
        ensure!(
            image.size().pixel_at(click.points[0]).is_some(),
            "{}: the click {},{} is outside its {} pixels",
            name(),
            x.floor(),
            y.floor(),
            image.size()
        );
        prompt.strokes.push(click.clone());
        logits = block_on(model.refine(&analysis, &prompt, &logits)).with_context(name)?;
    }
    let clicked = !prompt.strokes.is_empty();
    let mask = if clicked { logits.to_prompted_mask(&prompt) } else { suggestion.to_mask(image.size()) };
    files::write(&arguments.out.join(&job.mask_name), &encode_mask(&mask, model.card().labels.len()))?;

    let (result, confidence, remark) = match suggestion.finding {
        _ if clicked => ("corrected", None, None),
        Finding::Outlined { confidence, doubtful: false } => ("outlined", Some(confidence), None),
        Finding::Outlined { confidence, doubtful: true } => {
            ("doubtful", Some(confidence), Some("doubtful; check the outline"))
        }
        Finding::NothingFound => ("nothing found", None, Some("nothing found; the mask is empty")),
        Finding::Unsupported => {
            ("unsupported", None, Some("not a supported kind of image; the mask is empty (--task overrides this)"))
        }
    };
    let row = Row {
        file: files::cell(&name()),
        mask: files::cell(&job.mask_name),
        task: if suggestion.finding == Finding::Unsupported { String::new() } else { files::cell(&suggestion.task) },
        result,
        confidence: confidence.map(|confidence| format!("{confidence:.3}")),
        area_px: mask.area(),
        area_mm2: arguments.mm_per_pixel.map(|scale| format!("{:.3}", mask.area() as f64 * scale * scale)),
    };
    Ok((row, remark))
}
