use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Client, eventually};

const TOKEN: &str = "a-configured-token-of-alice";

/// The real binary, with nothing of this process's environment, and with `home` as its user's home.
pub fn cairn(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cairn"));
    command.env_clear().env("HOME", home).current_dir(home).stdin(Stdio::null());
    command
}

/// `cairn serve` as its own process, for what needs signals, a real log or a crash.
pub struct Process {
    child: Option<Child>,
    settings: Vec<(String, String)>,
    pub url: String,
    pub home: TempDir,
}

impl Process {
    /// Settings go by their whole names. `alice` holds a token with every scope, and receivers on loopback are allowed.
    pub fn start(settings: &[(&str, &str)]) -> Self {
        let mut process = Self::prepare(settings);
        process.restart();
        process
    }

    /// Like `start`, but not yet running.
    pub fn prepare(settings: &[(&str, &str)]) -> Self {
        let (home, tokens) = (TempDir::new().unwrap(), format!("{TOKEN}:alice:human"));
        let data = home.path().join("data");
        let defaults = [
            ("CAIRN_DATA_DIR", data.to_str().unwrap()),
            ("CAIRN_HTTP_ADDR", "127.0.0.1:0"),
            ("CAIRN_RATE_PER_SECOND", "0"),
            ("CAIRN_OUTBOUND_ALLOW", "127.0.0.1/32"),
            ("CAIRN_API_TOKENS", &tokens),
        ];
        let settings =
            defaults.iter().chain(settings).map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { child: None, settings, url: String::new(), home }
    }

    /// `cairn` with these arguments and this server's settings.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = cairn(self.home.path());
        command.args(arguments).envs(self.settings.iter().cloned());
        command
    }

    /// Kills it if it is running, and starts it on the same folder. The port is new unless a setting fixes it.
    pub fn restart(&mut self) {
        self.run(self.command(&["serve"]));
    }

    /// Like `restart`, through a command that runs the server in its own way.
    pub fn run(&mut self, mut command: Command) {
        self.stop(Signal::KILL);
        let log = File::options().create(true).append(true).open(self.home.path().join("log")).unwrap();
        self.child =
            Some(command.stdout(File::create(self.home.path().join("output")).unwrap()).stderr(log).spawn().unwrap());
        self.url = eventually("the server to start", || {
            assert!(self.child.as_mut()?.try_wait().unwrap().is_none(), "{}", self.log());
            Some(self.output().split_once('\n')?.0.rsplit(' ').next()?.to_owned())
        });
    }

    pub fn stop(&mut self, signal: Signal) -> Option<ExitStatus> {
        let mut child = self.child.take()?;
        kill_process(Pid::from_child(&child), signal).ok();
        child.wait().ok()
    }

    pub fn pid(&self) -> u32 {
        self.child.as_ref().unwrap().id()
    }

    /// A number from Linux's account of the process. Sizes are in KiB.
    pub fn status(&self, name: &str) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
    }

    /// What this start printed.
    pub fn output(&self) -> String {
        fs::read_to_string(self.home.path().join("output")).unwrap()
    }

    /// What every start has logged.
    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    pub fn anonymous(&self) -> Client {
        Client::new(&self.url)
    }

    pub fn alice(&self) -> Client {
        self.anonymous().bearer(TOKEN)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop(Signal::KILL);
    }
}
