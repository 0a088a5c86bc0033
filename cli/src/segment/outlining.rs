//! Runs the model over a case's frames.

use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use limn_formats::export::Outline;
use limn_imaging::{Finding, ImagePoint, Layout, Mask, Prompt, Rect, Side, Slice, Stroke, scan_area};
use limn_model::{Analysis, Model};
use pollster::block_on;
use rayon::prelude::*;

use super::options::{Arguments, ScanArea};
use crate::inputs::{Stack, frame_index};

pub struct Outlined {
    /// One for each stored frame.
    pub frames: Vec<Option<Outline>>,
    /// `None` where the case is of no kind that the model knows.
    pub task: Option<String>,
    pub scan_area: Rect,
}

struct Outliner<'a> {
    model: &'a Model,
    stack: Mutex<&'a mut Stack>,
    layout: &'a Layout,
    /// On a frame as it is viewed.
    area: Rect,
}

pub fn outline(stack: &mut Stack, model: &Model, arguments: &Arguments) -> Result<Outlined> {
    let layout = &stack.layout().clone();
    if model.card().takes_volumes() {
        return outline_volume(stack, model, arguments);
    }
    let chosen = match arguments.frame {
        Some(number) => frame_index(number, layout.frames).map(|index| index..index + 1)?,
        None => 0..layout.frames,
    };
    ensure!(
        arguments.clicks.is_empty() || chosen.len() == 1,
        "it has {} frames, so --click needs --frame",
        layout.frames
    );
    let clicks: Vec<Stroke> = arguments.clicks.iter().map(|click| as_viewed(click, layout)).collect::<Result<_>>()?;
    let area = choose_area(stack, arguments.scan_area, &clicks)?;
    let outliner = Outliner { model, stack: Mutex::new(stack), layout, area };

    let (given, mut frames) = (arguments.choice.task.as_deref(), vec![None; layout.frames as usize]);
    // A case has one task. Its ends are often blank, so its middle is asked first.
    let mut sample = vec![chosen.start.midpoint(chosen.end), chosen.start, chosen.end - 1];
    sample.dedup();
    let mut first = (sample[0], outliner.analyse(sample[0], given)?);
    for &frame in &sample[1..] {
        if first.1.suggestion.finding == Finding::Unsupported {
            first = (frame, outliner.analyse(frame, given)?);
        }
    }
    let (first_frame, analysis) = first;
    let is_known = analysis.suggestion.finding != Finding::Unsupported || !clicks.is_empty();
    let (task, first) =
        (is_known.then(|| analysis.suggestion.task.clone()), outliner.finish(first_frame, &analysis, &clicks)?);
    let outline = |frame: u32| match &task {
        Some(task) if frame != first_frame => outliner.finish(frame, &outliner.analyse(frame, Some(task))?, &[]),
        _ => Ok(first.clone()),
    };
    let outlines: Vec<Outline> = chosen.clone().into_par_iter().map(outline).collect::<Result<_>>()?;
    chosen.zip(outlines).for_each(|(frame, outline)| frames[frame as usize] = Some(outline));
    Ok(Outlined { frames, task, scan_area: if layout.is_volume() { Rect::whole(layout.size) } else { area } })
}

fn outline_volume(stack: &mut Stack, model: &Model, arguments: &Arguments) -> Result<Outlined> {
    let (layout, card) = (&stack.layout().clone(), model.card());
    ensure!(layout.is_volume(), limn_model::Error::VolumesOnly(card.name.clone()));
    ensure!(arguments.frame.is_none(), "the model `{}` outlines a whole volume, so it takes no --frame", card.name);
    let scan_area = choose_area(stack, arguments.scan_area, &[]).map(|_| Rect::whole(layout.size))?;
    let (finding, labels) = block_on(model.analyse_volume(&stack.volume()?))?;
    let outline = |mask: Mask| {
        let finding = if mask.is_empty() { Finding::NothingFound } else { finding };
        Some(Outline { mask, finding: Some(finding), edited: false, accepted: false })
    };
    let task = arguments.choice.task.clone().unwrap_or_else(|| card.tasks[0].clone());
    Ok(Outlined { frames: labels.to_frames(layout).into_iter().map(outline).collect(), task: Some(task), scan_area })
}

/// A frame the way up that a clinician views it, as the page shows it to the model.
fn view(layout: &Layout, frame: u32) -> Slice {
    layout.slice(layout.stored_plane(), [0, 0, frame])
}

fn as_viewed(click: &Stroke, layout: &Layout) -> Result<Stroke> {
    let point @ ImagePoint { x, y } = click.points[0];
    let outside = || format!("the click {},{} is outside its {} pixels", x.floor(), y.floor(), layout.size);
    let (column, row) = layout.size.pixel_at(point).with_context(outside)?;
    let [x, y] = view(layout, 0).pixel([column, row, 0]);
    Ok(Stroke::click(click.side, ImagePoint::centre_of(x, y)))
}

fn choose_area(stack: &mut Stack, choice: ScanArea, clicks: &[Stroke]) -> Result<Rect> {
    let layout = stack.layout().clone();
    let holds_clicks =
        |area: &Rect| clicks.iter().all(|click| click.side == Side::Exclude || area.reaches(click.points[0], 0.0));
    let area = match choice {
        ScanArea::Given(_) if layout.is_volume() => bail!("a volume has no scan area"),
        ScanArea::Given(area) => {
            let area = area
                .within(layout.size)
                .with_context(|| format!("the scan area is outside its {} pixels", layout.size))?;
            ensure!(holds_clicks(&area), "a click includes a pixel outside the scan area");
            Some(area)
        }
        // A click outside the area that was found shows that it was the wrong one.
        ScanArea::Automatic if !layout.is_volume() => {
            Some(scan_area::choose(&layout, &stack.frame(0, None)?)).filter(holds_clicks)
        }
        _ => None,
    };
    Ok(area.unwrap_or(Rect::whole(view(&layout, 0).size())))
}

impl Outliner<'_> {
    fn analyse(&self, frame: u32, task: Option<&str>) -> Result<Analysis> {
        let mut image = self.stack.lock().expect("decoding does not panic").slice(view(self.layout, frame), None)?;
        if image.size() != self.area.size {
            image = image.cropped(self.area);
        }
        Ok(block_on(self.model.analyse(&image, task))?)
    }

    /// Applies the clicks, and puts the mask back on the stored frame.
    fn finish(&self, frame: u32, analysis: &Analysis, clicks: &[Stroke]) -> Result<Outline> {
        let (suggestion, size, view) = (&analysis.suggestion, self.area.size, view(self.layout, frame));
        let (mut prompt, mut logits) = (Prompt::new(size), suggestion.logits.clone());
        for click in clicks.iter().filter(|click| self.area.reaches(click.points[0], 0.0)) {
            prompt.strokes.push(Stroke::click(click.side, self.area.to_inner(click.points[0])));
            logits = block_on(self.model.refine(analysis, &prompt, &logits))?;
        }
        let mask = if prompt.strokes.is_empty() { suggestion.to_mask(size) } else { logits.to_prompted_mask(&prompt) };
        let mut mask = mask.placed(self.area, view.size());
        if !view.is_frame() {
            mask = Mask::from_fn(self.layout.size, |column, row| {
                let [x, y] = view.pixel([column, row, frame]);
                mask.get(x, y)
            });
        }
        Ok(Outline { mask, finding: Some(suggestion.finding), edited: !clicks.is_empty(), accepted: false })
    }
}
