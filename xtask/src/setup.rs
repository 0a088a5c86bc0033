//! Installs what is missing. Tools go into a cache of the user's, where they outlive a clone and shadow nothing.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const WASM: &str = "wasm32-unknown-unknown";
/// The last release that builds with the workspace's `rust-version`.
const TRUNK: &str = "0.21.14";
/// Names the Python that the formats' tests run other tools' readers and writers with.
const PYTHON: &str = "LIMN_PYTHON";
pub const PEERS: &str = "formats/tests/peers";

fn tools() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.context("set XDG_CACHE_HOME to a folder for the build's tools")?.join("limn/tools"))
}

/// Leaves Trunk, wasm-bindgen and wasm-opt on the shell's path.
pub fn for_site(shell: &Shell) -> Result<()> {
    if !shell.path_exists(cmd!(shell, "rustc --print target-libdir --target {WASM}").quiet().read()?) {
        cmd!(shell, "rustup target add {WASM}").run().with_context(|| format!("install Rust's {WASM} target"))?;
    }
    node_packages(shell)?;

    let tools = tools()?;
    let ours = [tools.join("bin"), shell.current_dir().join("node_modules/.bin")];
    shell.set_var("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&shell.var("PATH")?)))?);

    let install = |program: &str, package: &str, version: &str, options: &[&str]| {
        let found = cmd!(shell, "{program} --version").quiet().ignore_stderr().read().unwrap_or_default();
        if found.split_whitespace().nth(1) == Some(version) {
            return Ok(());
        }
        let install =
            cmd!(shell, "cargo install --locked --root {tools} {package}@{version} --bin {program} {options...}");
        install.env("CARGO_PROFILE_DEV_DEBUG", "false").run().with_context(|| format!("install {package} {version}"))
    };
    // Trunk only starts other programs, so optimising it would take minutes for nothing.
    install("trunk", "trunk", TRUNK, &["--debug"])?;
    let locked = cmd!(shell, "cargo pkgid wasm-bindgen").quiet().read()?;
    install("wasm-bindgen", "wasm-bindgen-cli", locked.rsplit('@').next().unwrap_or_default(), &[])
}

pub fn lint_tools(shell: &Shell) -> Result<()> {
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if cmd!(shell, "cargo {command} --version").quiet().ignore_stderr().read().is_err() {
            cmd!(shell, "rustup component add {component}").run().with_context(|| format!("install {component}"))?;
        }
    }
    Ok(())
}

/// A Python with the peers' requirements, whose path is also left in the shell's environment.
pub fn python(shell: &Shell) -> Result<PathBuf> {
    let (folder, requirements) = (tools()?.join("python"), format!("{PEERS}/requirements.txt"));
    let (python, installed) = (folder.join("bin/python"), folder.join("requirements.txt"));
    if !python.exists() || shell.read_file(&installed).ok() != Some(shell.read_file(&requirements)?) {
        let advice = "install Python 3.11 or later, with venv (on Debian: sudo apt-get install python3-venv)";
        cmd!(shell, "python3 -m venv --clear {folder}").run().context(advice)?;
        cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check -r {requirements}")
            .run()
            .context(advice)?;
        shell.copy_file(requirements, installed)?;
    }
    shell.set_var(PYTHON, &python);
    Ok(python)
}

pub struct Browser {
    /// Names it for the tests, and for this where it is not on the path.
    variable: &'static str,
    debian_package: &'static str,
    programs: &'static [&'static str],
}

pub const CHROMIUM: Browser = Browser {
    variable: "LIMN_BROWSER",
    debian_package: "chromium",
    programs: &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
};

pub const FIREFOX: Browser = Browser {
    variable: "LIMN_FIREFOX",
    debian_package: "firefox-esr",
    programs: &["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"],
};

/// Leaves its path in the shell's environment.
pub fn browser(shell: &Shell, Browser { variable, debian_package, programs }: Browser) -> Result<()> {
    let on_path = || programs.iter().find_map(|name| which::which(name).ok());
    let find = || env::var_os(variable).map(PathBuf::from).or_else(on_path);
    let advice = format!(
        "install {} (on Debian: sudo apt-get install {debian_package}), or set {variable} to its path",
        programs[0]
    );
    if find().is_none() && cmd!(shell, "id -u").quiet().read().is_ok_and(|user| user == "0") {
        cmd!(shell, "apt-get update -qq").run().context(advice.clone())?;
        let install = cmd!(shell, "apt-get install -qq --no-install-recommends {debian_package}");
        install.env("DEBIAN_FRONTEND", "noninteractive").run().context(advice.clone())?;
    }
    shell.set_var(variable, find().context(advice)?);
    Ok(())
}

fn node_packages(shell: &Shell) -> Result<()> {
    let changed = |path: &str| shell.current_dir().join(path).metadata().and_then(|file| file.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        let install = cmd!(shell, "npm ci --ignore-scripts --no-audit --no-fund");
        install.run().context("install Node.js 20 or later, with npm")?;
    }
    Ok(())
}
