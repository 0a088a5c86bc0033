use indicatif::{ProgressBar, ProgressStyle};

/// A bar on the terminal. It draws nothing where the error stream is a file or a pipe.
pub fn bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32} {pos}/{len} · {eta} left {msg}").expect("the template is valid");
    ProgressBar::new(length as u64).with_style(style)
}
