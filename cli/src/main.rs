//! The `limn` command.

mod convert;
mod data_set;
mod eval;
mod files;
mod import;
mod inputs;
mod inspect;
mod models;
mod progress;
mod segment;
mod serve;
mod train;

use std::process::ExitCode;

use clap::Parser;

/// Training allocates and frees megabytes at every layer, and the system's allocator hands them back to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Outlines lesions in dermoscopy and ultrasound images. For annotation and research; not a diagnostic device.
#[derive(Parser)]
#[command(name = "limn", version)]
enum Command {
    /// Write a mask for each image
    Segment(segment::Arguments),
    /// Print an image's size, frames and scale
    Inspect(inspect::Arguments),
    /// Write a frame as a PNG
    Convert(convert::Arguments),
    /// Score a model on a data set
    Eval(eval::Arguments),
    /// Train or fine-tune a model
    Train(train::Arguments),
    /// Turn a PyTorch checkpoint into a model file
    Import(import::Arguments),
    /// Serve the page on this computer
    Serve(serve::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Segment(arguments) => segment::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Serve(arguments) => serve::run(&arguments),
    };
    if let Err(error) = &result {
        eprintln!("limn: {error:#}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
