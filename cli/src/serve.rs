//! Serves the page to this computer alone.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

#[derive(clap::Args)]
pub struct Arguments {
    /// The built page [default: site/, beside this program]
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
    /// The browser keeps saved work for each port apart. With 0, any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(&Arguments { ref site, port }: &Arguments) -> Result<()> {
    let site = match site {
        Some(site) => site.clone(),
        None => std::env::current_exe()?.canonicalize()?.with_file_name("site"),
    };
    ensure!(
        site.join("page_bg.wasm").is_file(),
        "{} does not hold the page; give --site the site/ of a release, or the dist/ that `cargo xtask build` leaves",
        site.display()
    );
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("port {port} cannot be used; --port chooses another"))?;
    println!("Limn is at http://{}/ until you press Ctrl+C", listener.local_addr()?);
    Ok(axum::serve(listener, axum::Router::new().fallback_service(ServeDir::new(site))).await?)
}
