/// Whether a path, with `/` between its parts, is one that systems and archivers leave beside the user's images. It is
/// here because the page, its workers and the command share no other crate.
pub fn is_clutter(path: &str) -> bool {
    let hidden = |part: &str| part.starts_with('.') && !matches!(part, "." | "..");
    path.split('/').any(|part| hidden(part) || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&part))
}
