use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup::{self, CHROMIUM, FIREFOX, PEERS, WASM};
use crate::{TEST_DATA, build_site};

/// The quickest checks come first. Each uses the profile of the real build, so that no dependency is built twice.
pub fn run(shell: &Shell) -> Result<()> {
    setup::lint_tools(shell)?;
    setup::for_site(shell)?;
    setup::browser(shell, CHROMIUM)?;
    setup::browser(shell, FIREFOX)?;
    let python = setup::python(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "{python} -m ruff format --check --no-cache {PEERS} model-crate").run()?;
    cmd!(shell, "{python} -m ruff check --no-cache {PEERS} model-crate").run()?;
    cmd!(shell, "prettier --check app tests").run()?;
    cmd!(shell, "oxlint --deny-warnings app tests").run()?;

    // Built together, the page's crates would change the features of burn's dependencies, and `cargo build` would
    // then build burn once more.
    let browser_only = ["limn-app", "limn-engine"];
    let of_the_page = ["limn-editor", "limn-files", "limn-protocol", "xtask"];
    let excluded = browser_only.iter().chain(&of_the_page).flat_map(|package| ["--exclude", package]);
    let native: [Vec<&str>; 2] = [
        ["--workspace"].into_iter().chain(excluded).collect(),
        of_the_page.iter().flat_map(|package| ["--package", package]).collect(),
    ];
    for packages in &native {
        cmd!(shell, "cargo clippy --locked --release {packages...} --all-targets -- --deny warnings").run()?;
    }
    for module in [
        &["--package", "limn-app", "--profile", "page"][..],
        &["--package", "limn-engine", "--features", "gpu,import", "--profile", "webgpu"],
    ] {
        cmd!(shell, "cargo clippy --locked --target {WASM} {module...} -- --deny warnings").run()?;
    }

    // This also builds the command, whose masks the page's are compared with.
    for packages in &native {
        cmd!(shell, "cargo test --locked --release {packages...}").run()?;
    }
    build_site(shell)?;
    cmd!(shell, "playwright test --config tests --project checks").run()?;

    if shell.var_os(TEST_DATA).is_none() {
        eprintln!("skipped: every test that needs real images, because {TEST_DATA} is not set");
    }
    Ok(())
}
