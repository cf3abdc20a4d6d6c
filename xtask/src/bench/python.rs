//! The peers' virtual environment, and calls into `xtask/peers`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::{checkout, succeed};

pub struct Python {
    /// Holds the environment, and the arrays that both sides work on.
    pub folder: PathBuf,
    program: PathBuf,
}

/// What a peer reports. Each fills in what its race needs.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub seconds: f64,
    pub score_seconds: f64,
    pub verdicts: Vec<u32>,
    pub values: Vec<f64>,
    pub text: String,
}

impl Python {
    /// Makes the environment under `target/`, unless it already has the pinned versions.
    pub fn install(offline: bool) -> Result<Self> {
        let folder = checkout().join("target/peers");
        let (environment, stamp) = (folder.join("venv"), folder.join("installed.txt"));
        let program =
            environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
        let pins = checkout().join("xtask/peers/requirements.txt");
        if fs::read(&stamp).ok() != Some(fs::read(&pins)?) {
            ensure!(!offline, "the peers are not installed yet, and --offline forbids it");
            succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
            succeed(
                Command::new(&program)
                    .args(["-m", "pip", "install", "--quiet", "--no-deps", "-r"])
                    .arg(&pins),
            )?;
            fs::copy(&pins, &stamp)?;
        }
        Ok(Self { folder, program })
    }

    /// Builds our own wheel as a user would, and puts it beside the peers.
    pub fn install_bindings(&self) -> Result<()> {
        let scripts = self.program.parent().context("the folder of python")?;
        let wheels = tempfile::tempdir()?;
        let mut build = Command::new(scripts.join("maturin"));
        build.args([
            "build",
            "--release",
            "--locked",
            "--manifest-path",
            "crates/ids-py/Cargo.toml",
        ]);
        succeed(build.arg("--out").arg(wheels.path()).current_dir(checkout()))?;
        let mut install = Command::new(&self.program);
        install.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "ids-elm"]);
        succeed(install.args(["--force-reinstall", "--find-links"]).arg(wheels.path()))
    }

    /// Calls `MODULE.FUNCTION` with keyword `arguments`, on as many threads as we have.
    pub fn call(&self, function: &str, arguments: Value) -> Result<Reply> {
        let output = Command::new(&self.program)
            .arg(checkout().join("xtask/peers/main.py"))
            .args([function, &arguments.to_string(), &rayon::current_num_threads().to_string()])
            .current_dir(&self.folder)
            .env("PYTHONDONTWRITEBYTECODE", "1")
            // These would hold OpenBLAS to the kernels of an older processor.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "the peer {function} failed");
        serde_json::from_slice(&output.stdout).with_context(|| format!("the reply of {function}"))
    }

    /// Saves a matrix for `common.load`: its width, and then its values as `f32`.
    pub fn share(&self, name: &str, width: usize, values: &[f32]) -> Result<()> {
        let floats = [&[width as f32], values].concat();
        Ok(fs::write(self.folder.join(format!("{name}.f32")), bytemuck::cast_slice(&floats))?)
    }
}
