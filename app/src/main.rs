//! The page: it holds the cases, draws the open one, and leaves all heavy work to its workers.

mod app;
mod browser;
mod case;
mod catalogue;
mod choosing;
mod clicks;
mod commands;
mod contest;
mod engines;
mod export;
mod filling;
mod importing;
mod intake;
mod offline;
mod outlining;
mod own_models;
mod pictures;
mod proposing;
mod saving;
mod storage;
mod survey;
mod ui;
mod worker;
mod worklist;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(|| ui::page(app::App::start()));
}
