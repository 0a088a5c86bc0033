//! The self-test. A browser that rejects a shader only logs it, and the output is then whatever the buffer held
//! before, so the GPU must match the CPU on two different inputs, through every part of the network.

use std::mem::discriminant;

use limn_imaging::{Image, ImagePoint, Logits, Prompt, Side, Size, Stroke, Suggestion};
use limn_protocol::engine::{Request, Subject, Timed};
use serde::de::DeserializeOwned;

use super::{Cpu, Model, give};
use crate::worker::Worker;

/// Rounding differs between devices by far less than this, and two different inputs by far more.
const TOLERANCE: f32 = 0.05;

/// Where a spot lies, its colour and the ground's: one like a mole, and one like a mass in a scan.
const PROBES: [(f32, [u8; 3], [u8; 3]); 2] = [(0.55, [90, 55, 40], [215, 175, 160]), (0.4, [15; 3], [130; 3])];

/// Whether `gpu` is the faster; an error if it is wrong.
pub async fn run(cpu: &Cpu, gpu: &Worker, model: &Model) -> Result<bool, String> {
    give(gpu, &model.file, &model.bytes).await?;
    let trial = Trial { cpu, gpu, model };
    if model.loaded.takes_clicks { with_clicks(trial).await } else { in_one_pass(trial).await }
}

#[derive(Clone, Copy)]
struct Trial<'a> {
    cpu: &'a Cpu,
    gpu: &'a Worker,
    model: &'a Model,
}

async fn in_one_pass(trial: Trial<'_>) -> Result<bool, String> {
    let file = &trial.model.file;
    let probe = async |second: bool| {
        let [expected, found] = ask_both::<Vec<f32>>(trial, &Request::Probe { file: file.into(), second }).await?;
        check(are_close(&expected.value, &found.value))
            .map(|()| (expected.value, found.milliseconds < expected.milliseconds))
    };
    let ((first, _), (second, faster)) = (probe(false).await?, probe(true).await?);
    // Stale output would pass a test whose two right answers are the same, so such a model stays on the CPU.
    Ok(faster && !are_close(&first, &second))
}

async fn with_clicks(trial: Trial<'_>) -> Result<bool, String> {
    let Model { file, loaded, .. } = trial.model;
    let (size, mut faster, mut answers) = (loaded.input_size, false, Vec::new());
    for (share, inside, outside) in PROBES {
        let centre = ImagePoint::new(share * size.width as f32, share * size.height as f32);
        let mut subject = Subject { file: file.into(), image: spot(size, centre, inside, outside), task: None };
        let mut analyse = async |subject: &Subject| {
            let request = Request::Analyse { subject: subject.clone(), keep: subject.task.is_some() };
            let [expected, found] = ask_both::<Suggestion>(trial, &request).await?;
            // The first round also compiles shaders, so the last decides.
            faster = found.milliseconds < expected.milliseconds;
            let (expected, found) = (expected.value, found.value);
            let same_verdict =
                expected.task == found.task && discriminant(&expected.finding) == discriminant(&found.finding);
            check(same_verdict && agree(&expected.logits, &found.logits)).map(|()| expected)
        };
        // Left to guess, the model may turn the picture away and show no logits, so it is also told the task.
        subject.task =
            Some(if loaded.tasks.len() > 1 { analyse(&subject).await?.task } else { loaded.tasks[0].clone() });
        let previous = analyse(&subject).await?.logits;
        let prompt = Prompt { size, strokes: vec![Stroke::click(Side::Include, centre)] };
        let [expected, found] = ask_both(trial, &Request::Refine { subject, prompt, previous }).await?;
        check(agree(&expected.value, &found.value))?;
        answers.push(expected.value);
    }
    // Stale output would pass a test whose two right answers are the same.
    if agree(&answers[0], &answers[1]) {
        Err("the model finds nothing in the test pictures".into())
    } else {
        Ok(faster)
    }
}

async fn ask_both<T: DeserializeOwned>(
    Trial { cpu, gpu, model }: Trial<'_>,
    request: &Request,
) -> Result<[Timed<T>; 2], String> {
    // One after the other, so that neither slows the other down.
    let found = gpu.ask(request).await?;
    Ok([cpu.ask(model, request, &[]).await?, found])
}

pub fn spot(size: Size, centre: ImagePoint, inside: [u8; 3], outside: [u8; 3]) -> Image {
    Image::from_fn(size, |x, y| {
        let colour = if ImagePoint::centre_of(x, y).distance(centre) < centre.x / 2.0 { inside } else { outside };
        colour.map(|channel| channel + ((x * 7 + y * 13) % 17) as u8)
    })
}

fn agree(expected: &Logits, found: &Logits) -> bool {
    are_close(&expected.planes().concat(), &found.planes().concat())
}

fn are_close(expected: &[f32], found: &[f32]) -> bool {
    expected.len() == found.len()
        && expected.iter().zip(found).all(|(a, b)| (a - b).abs() <= TOLERANCE * (1.0 + a.abs()))
}

fn check(agreed: bool) -> Result<(), String> {
    if agreed { Ok(()) } else { Err("its answer differs from the CPU's".into()) }
}
