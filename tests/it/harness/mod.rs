//! Runs the binary in a scratch folder with a cleared environment.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! sandbox.write("jobs.jsonl", JOBS);
//! sandbox.run("collect jobs.jsonl --into store").ok();
//! let rows = sandbox.run("entries --store store --format jsonl").ok().rows();
//! insta::assert_snapshot!(sandbox.command("query --store store").arg(text).run(), @"");
//! ```

pub(crate) mod binary;
mod output;
pub(crate) mod papers;

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub(crate) use output::Output;

/// A seed file of the bytes 0 to 31.
pub(crate) const SEED: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=\n";

pub(crate) fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Says that a test is skipped for want of `what`. In CI that is a failure.
pub(crate) fn skip(what: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI must have {what}");
    // Not `eprintln!`, which the test runner would swallow.
    let test = std::thread::current();
    let line = format!("skipped {}: needs {what}\n", test.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// A path under `../shared/data`, the test data that other programs wrote, or `None` after a skip.
pub(crate) fn shared(path: &str) -> Option<PathBuf> {
    let found = workspace().join("../shared/data").join(path).canonicalize().ok();
    if found.is_none() {
        skip(&format!("../shared/data/{path}"));
    }
    found
}

/// A scratch folder, which is the working directory of its commands. Their home is its `home`.
pub(crate) struct Sandbox {
    root: PathBuf,
    environment: Vec<(String, String)>,
    _guard: tempfile::TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { root: guard.path().canonicalize().unwrap(), environment: Vec::new(), _guard: guard }
    }

    /// A sandbox whose user has a signing key of their own, [`SEED`].
    pub(crate) fn signed() -> Self {
        let sandbox = Self::new();
        sandbox.write("home/.config/frostline/seal.key", SEED);
        sandbox
    }

    /// Sets a variable for every later command.
    pub(crate) fn set_env(&mut self, name: &str, value: &str) {
        self.environment.push((name.to_owned(), value.to_owned()));
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    /// Copies a file or a whole folder in. The copies are writable.
    pub(crate) fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        let (from, to) = (self.path(from), self.path(to));
        if !from.is_dir() {
            return self.write(to, fs::read(from).unwrap());
        }
        fs::create_dir_all(&to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            self.copy(entry.path(), to.join(entry.file_name()));
        }
    }

    /// Runs `frostline` with arguments that are split and quoted as in a shell.
    pub(crate) fn run(&self, arguments: &str) -> Output {
        self.command(arguments).run()
    }

    /// Runs each command, and gives it with what it did.
    pub(crate) fn transcript(&self, commands: &[&str]) -> String {
        commands.iter().map(|command| format!("$ {command}\n{}", self.run(command))).collect()
    }

    /// The digests of the Versions that `store` retains, in the order of their names.
    pub(crate) fn version_digests(&self, store: &str) -> Vec<String> {
        self.run(&format!("version list --store {store} --format jsonl")).ok().column("digest")
    }

    /// Like [`Self::run`], for a command that needs more before it runs.
    pub(crate) fn command(&self, arguments: &str) -> Invocation<'_> {
        self.program(binary::path(), arguments)
    }

    /// Like [`Self::command`], with at most 512 MiB of memory and 20 seconds of processor time.
    pub(crate) fn capped(&self, arguments: &str) -> Invocation<'_> {
        let script = format!("ulimit -d 524288 && ulimit -t 20 && exec \"$0\" {arguments} \"$@\"");
        self.program("sh", "-c").arg(script).arg(binary::path()).env("RAYON_NUM_THREADS", "2")
    }

    /// Another program, such as `git`, in the same surroundings.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Invocation<'_> {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).expect("the quotes are balanced"))
            .current_dir(&self.root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.path("home"))
            .env("XDG_CONFIG_HOME", self.path("home/.config"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Invocation { sandbox: self, command }
    }

    /// Waits for a command from [`Invocation::spawn`].
    pub(crate) fn wait(&self, child: Child) -> Output {
        Output::new(child.wait_with_output().unwrap(), &self.root)
    }
}

pub(crate) struct Invocation<'a> {
    sandbox: &'a Sandbox,
    command: Command,
}

impl Invocation<'_> {
    /// Adds one argument as it is.
    pub(crate) fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn current_dir(mut self, relative: &str) -> Self {
        self.command.current_dir(self.sandbox.path(relative));
        self
    }

    pub(crate) fn stdin(mut self, content: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(content.as_ref()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self
    }

    pub(crate) fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.command.stdout(stdout);
        self
    }

    pub(crate) fn spawn(mut self) -> Child {
        self.command.spawn().unwrap()
    }

    pub(crate) fn run(self) -> Output {
        self.sandbox.wait(self.spawn())
    }
}
