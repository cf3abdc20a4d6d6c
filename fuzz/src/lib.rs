//! Fuzz targets. Each takes any bytes as far as the product would, and may fail but never panic.

mod model;
mod text;
mod traffic;

use std::error::Error;
use std::io::{self, Write};

use tempfile::NamedTempFile;

/// Why the product refused the bytes, if it did.
pub type Outcome = Result<(), Box<dyn Error>>;

/// What is done with the bytes.
pub type Target = fn(&[u8]) -> Outcome;

/// Each target, by the name of its folder in `inputs`.
pub const TARGETS: [(&str, Target); 8] = [
    ("capture", traffic::capture),
    ("experiment", text::experiment),
    ("log", traffic::log),
    ("model", model::model),
    ("rules", traffic::rules),
    ("schema", text::schema),
    ("settings", text::settings),
    ("table", text::table),
];

fn file_of(bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(bytes).map(|()| file)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use ids_data::DataError;

    /// An input whose name starts with `refused-` must give an error, and any other must not.
    #[test]
    fn every_input_is_read_or_refused_as_its_name_says() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        for (name, target) in super::TARGETS {
            let folder = root.join("inputs").join(name);
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                println!("{}", path.display());
                let error = target(&fs::read(&path).unwrap()).err();
                let is_bad = path.file_name().unwrap().to_string_lossy().starts_with("refused-");
                assert_eq!(error.is_some(), is_bad, "{error:?}");
                // A panic on the reading thread shows as this error.
                let stopped = DataError::Stopped.to_string();
                assert!(error.is_none_or(|error| error.to_string() != stopped));
            }
        }
    }
}
