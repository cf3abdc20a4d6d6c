use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::FileProblem;

/// A file that takes the place of another in one step: a crash or a full disk leaves the old one or
/// the new one, whole. If it is dropped unfinished, nothing has changed.
pub struct Replacement {
    staged: NamedTempFile,
    destination: PathBuf,
}

impl Replacement {
    /// Makes an empty, hidden file beside `path`, which need not exist.
    pub fn begin(path: &Path) -> Result<Self, FileProblem> {
        let permissions = fs::metadata(path).ok().map(|old| old.permissions());
        // Renaming would get round the protection.
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(FileProblem::ReadOnly);
        }
        // Replace what a link points at, and not the link.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // Opened in the ordinary way, so that it gets the user's usual permissions.
        let staged = tempfile::Builder::new()
            .prefix(".ids-")
            .make_in(destination.parent().unwrap_or(&destination), |path| File::create_new(path))
            .map_err(|cause| FileProblem::Folder(cause.kind()))?;
        if let Some(permissions) = permissions {
            staged.as_file().set_permissions(permissions)?;
        }
        Ok(Self { staged, destination })
    }

    /// Writes `parts` one after another, and puts the file in place once they are on the disk.
    pub fn finish(self, parts: impl IntoIterator<Item: Read>) -> Result<(), FileProblem> {
        let Self { staged, destination } = self;
        let mut file = staged.as_file();
        (parts.into_iter().try_for_each(|mut part| io::copy(&mut part, &mut file).map(drop)))
            .and_then(|()| file.sync_all())
            .map_err(FileProblem::NotSaved)?;
        staged
            .persist(destination)
            .map(drop)
            .map_err(|failure| FileProblem::NotSaved(failure.error))
    }
}
