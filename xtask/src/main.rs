//! `cargo xtask`: each task first installs what it needs.

mod checks;
mod seal;
mod setup;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Build the page, serve it on loopback, and rebuild it when a source changes
    Serve {
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the site into dist/
    Build,
    /// Run every check
    Test,
    /// Run the browser tests that are too long for every change: kills, damaged files and large networks on WebGPU
    Stress,
    /// Print the benchmark table
    Bench,
    /// Build the site and the command, and pack both into release/
    Package,
    /// Trunk's last step: join the styles, and tell the service worker which files make up the release
    #[command(hide = true)]
    Seal {
        #[arg(env = "TRUNK_STAGING_DIR")]
        site: PathBuf,
    },
}

/// Where the tests and the benchmark find their images and the peer's model.
const TEST_DATA: &str = "LIMN_TEST_DATA";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    // The tools run in other folders, where a relative path would mean something else.
    if let Some(data) = std::env::var_os(TEST_DATA) {
        shell.set_var(TEST_DATA, std::fs::canonicalize(data).with_context(|| format!("{TEST_DATA} names no folder"))?);
    }
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask lies inside the workspace")?);
    match Task::parse() {
        Task::Serve { port } => {
            setup::for_site(&shell)?;
            let port = port.to_string();
            eprintln!("The first build takes a while. The page will be at http://127.0.0.1:{port}/");
            Ok(cmd!(shell, "trunk serve --skip-version-check --port {port}").run()?)
        }
        Task::Build => build_site(&shell),
        Task::Test => checks::run(&shell),
        Task::Stress => {
            prepare_to_measure(&shell)?;
            Ok(cmd!(shell, "playwright test --config tests --project stress").run()?)
        }
        Task::Bench => {
            prepare_to_measure(&shell)?;
            Ok(cmd!(shell, "node tests/bench/main.js").run()?)
        }
        Task::Package => package(&shell),
        Task::Seal { site } => seal::styles(&shell, &site).and_then(|()| seal::service_worker(&site)),
    }
}

fn build_site(shell: &Shell) -> Result<()> {
    setup::for_site(shell)?;
    Ok(cmd!(shell, "trunk build --skip-version-check").run()?)
}

fn build_command(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo build --release --locked --package limn").run()?)
}

fn prepare_to_measure(shell: &Shell) -> Result<()> {
    shell.var(TEST_DATA).with_context(|| format!("set {TEST_DATA} to the test data's folder"))?;
    setup::browser(shell, setup::CHROMIUM)?;
    build_site(shell)?;
    build_command(shell)
}

fn package(shell: &Shell) -> Result<()> {
    build_site(shell)?;
    build_command(shell)?;
    let name = format!("limn-{}-{}", env!("CARGO_PKG_VERSION"), cmd!(shell, "rustc --print host-tuple").read()?);
    let staging = shell.create_temp_dir()?;
    let staging = staging.path();
    cmd!(shell, "cp -R dist {staging}/site").run()?;
    for file in ["target/release/limn", "LICENSE-APACHE", "LICENSE-MIT"] {
        shell.copy_file(file, staging)?;
    }
    shell.create_dir("release")?;
    Ok(cmd!(shell, "tar -czf release/{name}.tar.gz -C {staging} limn site LICENSE-APACHE LICENSE-MIT").run()?)
}
