//! The self-test. A browser that rejects a shader only logs it, and the output is then whatever the buffer held
//! before, so the GPU must match the CPU on two different inputs, through every part of the network.

use limn_imaging::{Image, ImagePoint, Logits, Prompt, Side, Size, Stroke, Suggestion};
use limn_protocol::engine::{Loaded, Request, Subject, Timed};

use crate::worker::Worker;

/// Rounding differs between devices by far less than this, and two different inputs by far more.
const TOLERANCE: f32 = 0.05;

/// Whether `gpu` is the faster; an error if it is wrong.
pub async fn run(cpu: &Worker, gpu: &Worker, file: &str, load: Request, loaded: &Loaded) -> Result<bool, String> {
    gpu.ask::<Loaded>(&load).await?;
    let mut faster = false;
    for share in [0.35, 0.6] {
        let size = loaded.input_size;
        let centre = ImagePoint::new(share * size.width as f32, share * size.height as f32);
        let subject = Subject { file: file.into(), image: spot(size, centre), task: loaded.tasks.first().cloned() };

        let analyse = Request::Analyse { subject: subject.clone(), keep: loaded.takes_clicks };
        let (found, expected): (Timed<Suggestion>, Timed<Suggestion>) =
            (gpu.ask(&analyse).await?, cpu.ask(&analyse).await?);
        compare(&expected.value.logits, &found.value.logits)?;
        // The first round also compiles shaders, so the second decides.
        faster = found.milliseconds < expected.milliseconds;

        if loaded.takes_clicks {
            let prompt = Prompt { size, strokes: vec![Stroke::click(Side::Include, centre)] };
            let refine = Request::Refine { subject, prompt, previous: expected.value.logits };
            let (found, expected): (Timed<Logits>, Timed<Logits>) = (gpu.ask(&refine).await?, cpu.ask(&refine).await?);
            compare(&expected.value, &found.value)?;
        }
    }
    Ok(faster)
}

fn spot(size: Size, centre: ImagePoint) -> Image {
    Image::from_fn(size, |x, y| {
        let inside = ImagePoint::centre_of(x, y).distance(centre) < centre.x / 2.0;
        if inside { [90, 55, 40] } else { [215, 175, 160] }.map(|channel| channel + ((x * 7 + y * 13) % 17) as u8)
    })
}

fn compare(expected: &Logits, found: &Logits) -> Result<(), String> {
    let mut pairs = expected.planes().iter().flatten().zip(found.planes().iter().flatten());
    let agree = expected.grid() == found.grid() && pairs.all(|(a, b)| (a - b).abs() <= TOLERANCE * (1.0 + a.abs()));
    if agree { Ok(()) } else { Err("its answer differs from the CPU's".into()) }
}
