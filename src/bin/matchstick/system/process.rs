//! Running a program that may never end, and leaving nothing of it behind.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// How much of a line of stdout is read at once, and how much of stderr is kept.
const MOST_BYTES: u64 = 1 << 20;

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
    job: Option<Job>,
    allowed: Duration,
}

impl Running {
    /// With `limits`, the program has a process group of its own, out of reach of Ctrl-C. So call
    /// [`stop_on_signals`] first.
    pub fn start(command: &mut Command, limits: Option<Limits>) -> io::Result<Self> {
        Self::spawn(command, limits, limits.is_some())
    }

    /// As [`start`](Self::start), for a program whose children end when it does. On Windows, one that
    /// it is starting when it is killed never wakes to do so, and its file cannot be built again.
    pub fn start_parent(command: &mut Command, limits: Option<Limits>) -> io::Result<Self> {
        Self::spawn(command, limits, limits.is_some() || cfg!(windows))
    }

    fn spawn(command: &mut Command, limits: Option<Limits>, is_job: bool) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        let (child, job) = match is_job {
            true => spawn_job(command, limits).map(|(child, job)| (child, Some(job)))?,
            false => (command.spawn()?, None),
        };
        let allowed = limits.map_or(Duration::MAX, |limits| limits.time);
        Ok(Self {
            child,
            job,
            allowed,
        })
    }

    /// Hands each line of its stdout to `hear`, which says whether that line is progress. Progress
    /// starts the clock again.
    pub fn finish(mut self, mut hear: impl FnMut(&[u8]) -> bool) -> io::Result<Ended> {
        let (child, allowed) = (&mut self.child, self.allowed);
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
            child.kill()?;
        }
        let status = child.wait()?;
        // What it left running may hold stderr open.
        self.job = None;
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

/// A program with a process group of its own, which is killed when this is dropped.
pub struct Group {
    pub leader: Child,
    _job: Job,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        spawn_job(command, None).map(|(leader, _job)| Self { leader, _job })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

pub use system::stop_on_signals;
use system::{Job, spawn_job};

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::sync::Mutex;

    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::*;

    /// The process groups that are running now.
    static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

    /// A program and all that it starts, which are killed when this is dropped.
    pub struct Job(Pid);

    impl Drop for Job {
        fn drop(&mut self) {
            // While a signal is being handled this waits, so no caller takes the kill for a verdict.
            let mut groups = GROUPS.lock().unwrap();
            kill_group(self.0);
            groups.retain(|&group| group != self.0);
        }
    }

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
    pub fn spawn_job(command: &mut Command, limits: Option<Limits>) -> io::Result<(Child, Job)> {
        let mut groups = GROUPS.lock().unwrap();
        let child = command.process_group(0).spawn()?;
        let leader = Pid::from_child(&child);
        groups.push(leader);
        // The kernel's limits hold even if this process is killed outright.
        #[cfg(target_os = "linux")]
        if let Some(limits) = limits {
            use rustix::process::{Resource, Rlimit, prlimit};
            let cores = thread::available_parallelism().map_or(1, usize::from) as u64;
            let seconds = Some(limits.time.as_secs().saturating_mul(cores + 1));
            for (resource, most) in [(Resource::Cpu, seconds), (Resource::Data, limits.bytes)] {
                let (current, maximum) = (most, most);
                // This fails if the child has ended, or has a lower limit already.
                let _ = prlimit(Some(leader), resource, Rlimit { current, maximum });
            }
        }
        Ok((child, Job(leader)))
    }

    fn kill_group(leader: Pid) {
        // It is no error that the group has gone already.
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use win32job::ExtendedLimitInfo;
    pub use win32job::Job;

    use super::*;

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    /// There is nothing to do: however this process ends, Windows closes its job objects.
    pub fn stop_on_signals() -> io::Result<()> {
        Ok(())
    }

    pub fn spawn_job(command: &mut Command, _: Option<Limits>) -> io::Result<(Child, Job)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // This fails if the child has ended.
        let _ = job.assign_process(child.as_raw_handle() as isize);
        Ok((child, job))
    }
}

#[cfg(test)]
mod tests {
    use std::env;

    use super::*;

    const ROLE: &str = "MATCHSTICK_TEST_ROLE";
    const PATIENCE: Duration = Duration::from_secs(30);

    /// The test below, in a process of its own.
    fn play(role: &str) -> Command {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["no_grandchild_is_left_behind", "--nocapture"]);
        test.env(ROLE, role).stdout(Stdio::null());
        test
    }

    /// Drops what `start` returns once the grandchild runs. The pipe closes only if both then end.
    fn ends_both<T>(role: &str, start: impl Fn(&mut Command) -> T) -> bool {
        let (reader, writer) = io::pipe().unwrap();
        let started = start(play(role).stderr(writer));
        let heard = lines(reader, MOST_BYTES);
        assert_eq!(heard.recv_timeout(PATIENCE).unwrap(), b"asleep\n");
        drop(started);
        heard.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Disconnected)
    }

    #[test]
    fn no_grandchild_is_left_behind() {
        match env::var(ROLE).as_deref() {
            Ok("waits") => return drop(play("sleeps").status()),
            Ok("leaves") => return drop(play("sleeps").spawn()),
            Ok(_) => {
                eprintln!("asleep");
                return thread::sleep(2 * PATIENCE);
            }
            Err(_) => {}
        }
        let limits = Some(Limits {
            time: PATIENCE,
            bytes: None,
        });
        assert!(ends_both("waits", |test| Running::start(test, limits).unwrap()));
        assert!(ends_both("waits", |test| Group::spawn(test).unwrap()));
        assert!(ends_both("leaves", |test| {
            let mut group = Group::spawn(test).unwrap();
            assert!(group.leader.wait().unwrap().success());
            group
        }));
    }
}
