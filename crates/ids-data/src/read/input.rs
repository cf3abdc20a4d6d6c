use std::path::PathBuf;
use std::sync::Arc;

/// Where rows come from. Its content tells its format and whether it is packed.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file, or a folder of files at any depth.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// Bytes in memory, with a name for messages.
    Bytes(String, Arc<[u8]>),
}

impl Input {
    /// A file or a folder, or standard input for `-`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path) }
    }

    /// Bytes in memory.
    pub fn bytes(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self::Bytes(name.to_owned(), bytes.as_ref().into())
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "standard input".to_owned(),
            Self::Bytes(name, _) => name.clone(),
        }
    }
}
