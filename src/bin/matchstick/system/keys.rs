//! Single keys from a terminal or a pipe.

use std::io::{IsTerminal, stdin};
use std::thread;

use anyhow::Result;

pub enum Input {
    Key(char),
    /// A signal to end, or `q` at a terminal. It should not wait for work in hand, as a pipe's does.
    Stop,
}

/// While this lives, a terminal hands over each key at once and does not show it.
pub struct Keys {
    #[cfg(unix)]
    original: Option<rustix::termios::Termios>,
}

impl Keys {
    /// Calls `send` from other threads. At the end of the input, the keys just stop coming.
    pub fn listen(send: impl Fn(Input) + Clone + Send + 'static) -> Result<Self> {
        let keys = Self::take_terminal(send.clone())?;
        thread::spawn(move || {
            while let Some(key) = next_key() {
                send(match key.to_ascii_lowercase() {
                    'q' if stdin().is_terminal() => Input::Stop,
                    key => Input::Key(key),
                });
            }
        });
        Ok(keys)
    }

    #[cfg(unix)]
    fn take_terminal(send: impl Fn(Input) + Send + 'static) -> Result<Self> {
        use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
        use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

        let signals = [SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM];
        let mut signals = signal_hook::iterator::Signals::new(signals)?;
        let original = tcgetattr(stdin()).ok();
        let mut immediate = original.clone();
        let mut take = move || {
            if let Some(settings) = &mut immediate {
                settings.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
                let _ = tcsetattr(stdin(), OptionalActions::Now, settings);
            }
        };
        take();
        thread::spawn(move || {
            for signal in &mut signals {
                match signal {
                    // The shell has had the terminal since Ctrl-Z.
                    SIGCONT => take(),
                    _ => send(Input::Stop),
                }
            }
        });
        Ok(Self { original })
    }

    #[cfg(not(unix))]
    fn take_terminal(_: impl Fn(Input)) -> Result<Self> {
        Ok(Self {})
    }
}

#[cfg(unix)]
impl Drop for Keys {
    fn drop(&mut self) {
        if let Some(original) = &self.original {
            let now = rustix::termios::OptionalActions::Now;
            let _ = rustix::termios::tcsetattr(stdin(), now, original);
        }
    }
}

fn next_key() -> Option<char> {
    use std::io::Read;

    // Windows reads a key without any change to the console's mode.
    if cfg!(windows) && stdin().is_terminal() {
        return console::Term::stderr().read_char().ok();
    }
    let mut byte = [0];
    stdin().read_exact(&mut byte).ok()?;
    Some(byte[0].into())
}
