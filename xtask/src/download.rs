use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::manifest::DataFile;

/// For finding a host, reaching it, and hearing from it.
const PATIENCE: Duration = Duration::from_secs(15);
/// A source slower than this many bytes a second is given up on.
const SLOWEST_RATE: u64 = 20_000;

/// Downloads `file` from `url` to `path`.
pub fn download(file: &DataFile, url: &str, path: &Path) -> Result<()> {
    download_within(PATIENCE, file, url, path)
}

fn download_within(patience: Duration, file: &DataFile, url: &str, path: &Path) -> Result<()> {
    let whole = patience + Duration::from_secs(file.bytes / SLOWEST_RATE);
    let request =
        ureq::get(url).config().timeout_resolve(Some(patience)).timeout_connect(Some(patience));
    let request = request.timeout_recv_response(Some(patience)).timeout_recv_body(Some(whole));
    let response = request.build().call()?;

    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(file.bytes).with_style(style).with_message(file.path.clone());
    let outcome = file.install(bar.wrap_read(response.into_body().into_reader()), path);
    bar.finish_and_clear();
    outcome
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_server_that_goes_quiet_is_given_up_on() {
        let file =
            toml::from_str("path = 'a'\nrows = 1\nbytes = 9\nsha256 = ''\nurls = []").unwrap();
        for reply in ["", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"] {
            let (listener, folder) =
                (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
            let url = format!("http://{}/a", listener.local_addr().unwrap());
            // The thread's result keeps the connection open until it is joined.
            let server = std::thread::spawn(move || {
                let (mut stream, _) = listener.accept().unwrap();
                stream.write_all(reply.as_bytes()).unwrap();
                stream
            });
            let error =
                download_within(Duration::from_millis(300), &file, &url, &folder.path().join("a"));
            assert!(format!("{:#}", error.unwrap_err()).contains("timeout"));
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            server.join().unwrap();
        }
    }
}
