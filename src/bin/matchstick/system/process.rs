//! Running a program that may never end, and leaving nothing of it behind.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// How much of a line of stdout is read at once, and how much of stderr is kept.
const MOST_BYTES: u64 = 1 << 20;

/// The process groups that are running now.
static GROUPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// What a program may use, in each of the processes that it starts.
#[derive(Clone, Copy, Hash)]
pub struct Limits {
    pub time: Duration,
    /// Only Linux enforces this.
    pub bytes: Option<u64>,
}

pub struct Ended {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    /// Empty unless the command asked for a pipe.
    pub stderr: String,
}

/// A program that has been started. It is killed if this is dropped.
pub struct Running {
    child: Child,
    limits: Option<Limits>,
}

impl Running {
    /// With `limits`, the program has a process group of its own, out of reach of Ctrl-C. So call
    /// [`stop_on_signals`] first.
    pub fn start(command: &mut Command, limits: Option<Limits>) -> io::Result<Self> {
        let child = spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()), limits)?;
        Ok(Self { child, limits })
    }

    /// Hands each line of its stdout to `hear`, which says whether that line is progress. Progress
    /// starts the clock again.
    pub fn finish(mut self, mut hear: impl FnMut(&[u8]) -> bool) -> io::Result<Ended> {
        let (child, limits) = (&mut self.child, self.limits);
        let lines = lines(child.stdout.take().expect("it is piped"), MOST_BYTES);
        let stderr = child.stderr.take();
        let stderr = thread::spawn(move || -> io::Result<Vec<u8>> {
            let mut kept = Vec::new();
            if let Some(mut stderr) = stderr {
                (&mut stderr).take(MOST_BYTES).read_to_end(&mut kept)?;
                io::copy(&mut stderr, &mut io::sink())?;
            }
            Ok(kept)
        });

        let allowed = limits.map_or(Duration::MAX, |limits| limits.time);
        let mut since = Instant::now();
        let in_time = loop {
            match lines.recv_timeout(allowed.saturating_sub(since.elapsed())) {
                Ok(line) if hear(&line) => since = Instant::now(),
                Ok(_) if since.elapsed() < allowed => {}
                Ok(_) | Err(RecvTimeoutError::Timeout) => break false,
                Err(RecvTimeoutError::Disconnected) => break true,
            }
        };
        if !in_time {
            system::kill_group(child.id());
            child.kill()?;
        }
        let status = child.wait()?;
        if limits.is_some() {
            // While a signal is being handled this waits, so no caller takes the kill for a verdict.
            let mut groups = GROUPS.lock().unwrap();
            system::kill_group(child.id());
            groups.retain(|&group| group != child.id());
        }
        let stderr = stderr.join().expect("reading does not panic")?;
        Ok(Ended {
            status: in_time.then_some(status),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both are harmless once it has ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The lines of `output` as they come, so that one can be awaited with a time limit. A line of more
/// than `most_bytes` comes in pieces.
pub fn lines(output: impl Read + Send + 'static, most_bytes: u64) -> Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::sync_channel(16);
    thread::spawn(move || -> Option<()> {
        let mut output = BufReader::new(output);
        loop {
            let mut line = Vec::new();
            let read = (&mut output).take(most_bytes).read_until(b'\n', &mut line);
            read.ok().filter(|&count| count > 0)?;
            sender.send(line).ok()?;
        }
    });
    lines
}

fn spawn(command: &mut Command, limits: Option<Limits>) -> io::Result<Child> {
    match limits {
        Some(_) => spawn_listed(command, limits),
        None => command.spawn(),
    }
}

/// Starts a process group, and puts it in [`GROUPS`].
fn spawn_listed(command: &mut Command, limits: Option<Limits>) -> io::Result<Child> {
    let mut groups = GROUPS.lock().unwrap();
    let child = system::spawn_group(command, limits)?;
    groups.push(child.id());
    Ok(child)
}

/// A program with a process group of its own, which is killed if this is dropped while it runs.
pub struct Group(pub Child);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        spawn_listed(command, None).map(Self)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            system::kill_group(self.0.id());
            let _ = self.0.wait();
        }
        (GROUPS.lock().unwrap()).retain(|&group| group != self.0.id());
    }
}

pub use system::stop_on_signals;

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::*;

    /// From now on, a signal that ends this process first ends each group that it has started.
    pub fn stop_on_signals() -> io::Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let groups = GROUPS.lock().unwrap();
                groups.iter().copied().for_each(kill_group);
                std::process::exit(128 + signal);
            }
        });
        Ok(())
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn spawn_group(command: &mut Command, limits: Option<Limits>) -> io::Result<Child> {
        let child = command.process_group(0).spawn()?;
        // The kernel's limits hold even if this process is killed outright.
        #[cfg(target_os = "linux")]
        if let Some(limits) = limits {
            use rustix::process::{Resource, Rlimit, prlimit};
            let cores = thread::available_parallelism().map_or(1, usize::from) as u64;
            let seconds = Some(limits.time.as_secs().saturating_mul(cores + 1));
            for (resource, most) in [(Resource::Cpu, seconds), (Resource::Data, limits.bytes)] {
                let (current, maximum) = (most, most);
                // This fails if the child has ended, or has a lower limit already.
                let _ = prlimit(
                    Some(Pid::from_child(&child)),
                    resource,
                    Rlimit { current, maximum },
                );
            }
        }
        Ok(child)
    }

    pub fn kill_group(leader: u32) {
        // It is no error that the group has gone already.
        let _ = Pid::from_raw(leader as i32).map(|id| kill_process_group(id, Signal::KILL));
    }
}

/// On Windows, Ctrl-C reaches every process of the console.
#[cfg(not(unix))]
mod system {
    use super::*;

    pub fn stop_on_signals() -> io::Result<()> {
        Ok(())
    }

    pub fn spawn_group(command: &mut Command, _: Option<Limits>) -> io::Result<Child> {
        command.spawn()
    }

    pub fn kill_group(leader: u32) {
        let tree = ["/F", "/T", "/PID", &leader.to_string()];
        let _ = Command::new("taskkill").args(tree).output();
    }
}
