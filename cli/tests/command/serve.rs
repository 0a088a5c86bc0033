use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use tempfile::tempdir;

use crate::*;

#[test]
fn the_site_is_served_on_loopback_and_nothing_else_is() {
    let work = tempdir().unwrap();
    assert_fails(work.path(), &["serve"], "does not hold the page; give --site");
    for (path, content) in
        [("site/index.html", "the page"), ("site/page_bg.wasm", "a module"), ("notes.txt", "private")]
    {
        write(work.path().join(path), content);
    }
    let mut server =
        command(work.path(), &["serve", "--site", "site", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = line.split('/').nth(2).unwrap();
    let replies = ["/?task=skin", "/page_bg.wasm", "/../notes.txt", "/%2e%2e/notes.txt"].map(|path| {
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    });
    let second = limn(work.path(), &["serve", "--site", "site", "--port", address.rsplit(':').next().unwrap()]);
    server.kill().unwrap();
    server.wait().unwrap();

    assert!(address.starts_with("127.0.0.1:") && replies[0].ends_with("the page"));
    assert!(replies[1].contains("content-type: application/wasm"));
    assert!(replies[2..].iter().all(|reply| reply.starts_with("HTTP/1.1 404")));
    assert!(!second.succeeded && second.text.contains("--port chooses another"));
}
