use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use limn_formats::encode_image;
use limn_imaging::Window;

use crate::files;
use crate::inputs::{Input, frame_index};

#[derive(clap::Args)]
pub struct Arguments {
    /// An image, or a folder with one DICOM series
    file: PathBuf,
    #[arg(value_name = "OUT.png")]
    out: PathBuf,
    /// The frame, counted from 1
    #[arg(long, default_value_t = 1, value_name = "N")]
    frame: u32,
    /// Another window than the file's, for grey images
    #[arg(long, value_name = "CENTRE,WIDTH", value_parser = parse_window, allow_hyphen_values = true)]
    window: Option<Window>,
}

fn parse_window(text: &str) -> Result<Window> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers = text.split_once(',').and_then(|(centre, width)| number(centre).zip(number(width)));
    let (centre, width) =
        numbers.filter(|(_, width)| *width > 1.0).context("write a centre and a width above 1, such as 40,400")?;
    Ok(Window::centred(centre, width))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (input, out) = (Input::only(&arguments.file)?, &arguments.out);
    let is_png = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{}: the picture is a PNG, so its name must end in .png", out.display());
    let is_input = out.canonicalize().is_ok_and(|out| input.path.canonicalize().is_ok_and(|input| input == out));
    ensure!(!is_input, "{}: it would replace itself; choose another name", out.display());

    let mut stack = input.open()?;
    let frame = frame_index(arguments.frame, stack.layout().frames).with_context(|| input.name())?;
    let image = stack.frame(frame, arguments.window).with_context(|| input.name())?;
    files::write(out, &encode_image(&image))
}
