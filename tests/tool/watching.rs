//! `watch`. Only the first test compiles anything.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use wait_timeout::ChildExt;

use crate::folder::{CHECKOUT, Folder};

const OPERATORS: &str = "src/operators.rs";
/// Long enough for a first build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);
const MOMENT: Duration = Duration::from_secs(20);

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    /// Runs `command` in a folder below the workspace's, with both its streams in one pipe.
    fn start(folder: &Folder, mut command: Command, keys: impl Into<Stdio>) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.current_dir(folder.0.join("book/src")).stdin(keys);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let child = command.spawn().unwrap();
        Self { child, lines }
    }

    /// Checks that what comes before the next prompt, and the prompt, hold each fragment.
    #[track_caller]
    fn says(&self, fragments: &[&str]) {
        let mut text = String::new();
        while !text.contains("q: quit") {
            text += &self.lines.recv_timeout(PATIENCE).expect(&text);
            text += "\n";
        }
        assert!(fragments.iter().all(|it| text.contains(it)), "{text}");
    }

    fn press(&mut self, keys: &str) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(keys.as_bytes()).unwrap();
    }

    fn ends(mut self) {
        let status = self.child.wait_timeout(MOMENT).unwrap();
        assert!(status.expect("it is still running").success());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

/// Saves as Vim and JetBrains' editors can.
fn save_by_renaming(folder: &Folder, path: &str, text: &str) {
    let (file, draft) = (folder.0.join(path), format!("{path}.tmp"));
    folder.write(&draft, text);
    fs::rename(folder.0.join(draft), file).unwrap();
}

/// A terminal: the end that a person types into, and the end that a program has.
pub fn terminal() -> (File, File) {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let person = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    let name = ptsname(&person, []).unwrap().into_string().unwrap();
    let program = File::options().read(true).write(true).open(name);
    (person.into(), program.unwrap())
}

#[test]
fn a_save_that_passes_leads_to_the_next_task() {
    let folder = Folder::workspace("watch passing", "");
    let mut watch = Watch::start(&folder, Folder::tool_command("watch"), Stdio::piped());
    watch.says(&["0.1 Operators: not started", "Watching task 0.1"]);
    save_by_renaming(&folder, OPERATORS, &Folder(CHECKOUT.into()).read(OPERATORS));
    watch.says(&["0.1 Operators: passed", "Watching task 0.2"]);
    watch.press("h");
    watch.says(&["Hint 1 of 3 for 0.2"]);
    watch.press("q");
    watch.ends();
}

#[test]
fn each_save_and_each_key_gets_one_answer() {
    let folder = Folder::workspace("watch saves", "");
    folder.tool("watch 2.11").ends(2, &["no task 2.11"]);
    let mut watch = Watch::start(&folder, Folder::tool_command("watch"), Stdio::piped());
    let (checked, blank) = (["0.1 Operators: not started"], folder.read(OPERATORS));
    watch.says(&checked);
    folder.write(OPERATORS, &blank);
    watch.says(&checked);
    // A watch on the file itself would see only the first.
    for _ in 0..2 {
        save_by_renaming(&folder, OPERATORS, &blank);
        watch.says(&checked);
    }
    for litter in ["src/.operators.rs.swp", "src/operators.rs~", "notes.md"] {
        folder.write(litter, "");
    }
    assert!(watch.lines.recv_timeout(Duration::from_secs(1)).is_err());

    let indexing = "src/tensor_data/indexing.rs";
    folder.write(indexing, folder.read(indexing));
    watch.says(&["2.1 Strides: not started", "Watching task 2.1"]);
    watch.press("x\nh\nl\nr\n");
    watch.says(&["Hint 1 of 3 for 2.1"]);
    watch.says(&["1.6 Forward mode", "2.2 Broadcasting"]);
    watch.says(&["2.1 Strides: not started"]);

    folder.write(".matchstick/progress.toml", "damaged");
    watch.press("lq");
    watch.says(&["progress.toml is damaged"]);
    watch.ends();
}

#[test]
fn a_save_behind_a_link_is_seen() {
    let folder = Folder::workspace("watch links", "");
    let outside = ["src/tensor_data", OPERATORS].map(|path| folder.move_out(path));
    std::os::unix::fs::symlink("..", folder.0.join("src/up")).unwrap();
    let mut watch = Watch::start(&folder, Folder::tool_command("watch"), Stdio::piped());
    watch.says(&["Watching task 0.1"]);
    for _ in 0..2 {
        for (at, path, task) in [(0, "moved/indexing.rs", "2.1"), (1, "moved", "0.1")] {
            save_by_renaming(&outside[at], path, &outside[at].read(path));
            watch.says(&[&format!("Watching task {task}")]);
        }
    }
    watch.press("q");
    watch.ends();
}

#[test]
fn stopping_in_a_build_leaves_no_process_and_restores_the_terminal() {
    let folder = Folder::workspace("watch stopped", "");
    folder.fill(OPERATORS, "x + y");
    // It stands for a long build. Each of its processes holds the pipe open for as long as it lives.
    folder.write(
        "cargo",
        "#!/bin/sh\nexec 3>\"$PIPE\"\nsleep 100 &\necho >&3\nwait\n",
    );
    let (cargo, pipe) = (folder.0.join("cargo"), folder.0.join("pipe"));
    fs::set_permissions(&cargo, fs::Permissions::from_mode(0o755)).unwrap();
    folder.run(Command::new("mkfifo").arg(&pipe)).ends(0, &[]);

    for signal in [
        None,
        Some(Signal::INT),
        Some(Signal::TERM),
        Some(Signal::HUP),
    ] {
        let (mut person, program) = terminal();
        let echoes = || {
            tcgetattr(&program)
                .unwrap()
                .local_modes
                .contains(LocalModes::ECHO)
        };
        let mut command = Folder::tool_command("watch 0.1");
        command.env("CARGO", &cargo).env("PIPE", &pipe);
        let watch = Watch::start(&folder, command, program.try_clone().unwrap());
        let (sender, reads) = mpsc::channel();
        let path = pipe.clone();
        std::thread::spawn(move || {
            let mut pipe = File::open(path).unwrap();
            (0..2).try_for_each(|_| sender.send(pipe.read(&mut [0]).unwrap()))
        });
        assert_eq!(reads.recv_timeout(MOMENT), Ok(1));
        assert!(!echoes());
        match signal {
            Some(signal) => kill_process(Pid::from_child(&watch.child), signal).unwrap(),
            None => person.write_all(b"q").unwrap(),
        }
        watch.ends();
        assert_eq!(reads.recv_timeout(MOMENT), Ok(0), "the build lives on");
        assert!(echoes());
    }
}
