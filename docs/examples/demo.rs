//! `make demo`: starts `receiver.rs` and a server, shares a file, shows the verified event, and leaves nothing behind.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PLAN: &str = "# Plan\n\n1. Take a backup.\n2. Run the migration.\n";

fn main() -> Result<()> {
    let (folder, own_path) = (tempfile::tempdir()?, env::current_exe()?);
    let examples = own_path.parent().ok_or("the demo is in no folder")?;
    let [secret, token] = rand::random::<[[u8; 16]; 2]>().map(hex::encode);
    // Nothing of the user's own settings, login or data is read or touched.
    let command = |program: &Path| {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", folder.path()).current_dir(folder.path());
        command.env("CAIRN_OUTBOUND_WEBHOOK_SECRET", &secret);
        command
    };
    let cairn = || command(&examples.with_file_name("cairn"));

    let receiver = Background::start(command(&examples.join("receiver")).arg("127.0.0.1:0"))?;
    let receiver_url = receiver.line_after("Receiving on ")?;
    println!("A receiver is listening on {receiver_url}");
    let settings = [
        ("CAIRN_OUTBOUND_WEBHOOK_URLS", receiver_url),
        ("CAIRN_API_TOKENS", format!("{token}:demo")),
        ("RUST_LOG", "warn".into()),
    ];
    let server = Background::start(cairn().args(["serve", "--addr", "127.0.0.1:0"]).envs(settings))?;
    let url = server.line_after("Cairn is listening on ")?;
    println!("Cairn is listening on {url}");

    let run = |arguments: &[&str]| -> Result<String> {
        println!("\n$ cairn {}", arguments.join(" "));
        let output = cairn().args(arguments).env("CAIRN_URL", &url).env("CAIRN_TOKEN", &token).output()?;
        if !output.status.success() {
            return Err(String::from_utf8(output.stderr)?.into());
        }
        Ok(String::from_utf8(output.stdout).inspect(|printed| print!("{printed}"))?)
    };
    fs::write(folder.path().join("plan.md"), PLAN)?;
    let link = run(&["plan.md", "--tag", "demo"])?;
    run(&["read", link.trim()])?;

    let event: serde_json::Value = serde_json::from_str(&receiver.line_after("Verified ")?)?;
    println!("\nThe receiver verified the signature of this event:\n{event:#}");
    println!("\nThat server is now gone, and its link with it. `make run` starts one that stays.");
    Ok(())
}

/// A process that is ended when this is dropped.
struct Background {
    child: Child,
    lines: Receiver<String>,
}

impl Background {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().ok_or("no output")?, mpsc::channel());
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(|line| line.ok()).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, lines })
    }

    /// The rest of its next line, which must start with `words`.
    fn line_after(&self, words: &str) -> Result<String> {
        let line = self.lines.recv_timeout(Duration::from_secs(60)).map_err(|_| format!("no line {words:?} came"))?;
        Ok(line.strip_prefix(words).ok_or(line.as_str())?.into())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
