//! The two named pipes between the command and a fork in a runtime. Unlike a socket, JavaScript can read one
//! synchronously, as it must inside a harness's `run`. Unlike an inherited pipe, a fork that vitest starts can find it.

use std::io::{self, Read, Write};
use tickbench_os::interrupt;

pub struct Pipes {
    /// Their paths are this with `-requests` and `-replies`.
    pub stem: String,
    /// A read fails with `TimedOut` after [`interrupt::POLL`].
    pub replies: Box<dyn Read + Send>,
    pub requests: Box<dyn Write + Send>,
    /// To be dropped once the fork has opened both.
    pub until_opened: Box<dyn Send>,
}

#[cfg(unix)]
impl Pipes {
    pub fn create() -> anyhow::Result<Pipes> {
        use std::fs::File;

        struct WithTimeout(File);

        impl Read for WithTimeout {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                wait_for_input(&self.0)?;
                self.0.read(buffer)
            }
        }

        let folder = tickbench_os::scratch::Scratch::new_in(&std::env::temp_dir())?;
        let stem = folder.path().join("fork").to_string_lossy().into_owned();
        let [requests, replies] = ["requests", "replies"].map(|name| format!("{stem}-{name}"));
        // Opening one end waits for the other, so we stand in for the fork until it is there.
        let both_ends = |path: &str| -> anyhow::Result<File> {
            nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRUSR | nix::sys::stat::Mode::S_IWUSR)?;
            Ok(File::options().read(true).write(true).open(path)?)
        };
        let until_opened = Box::new((both_ends(&requests)?, both_ends(&replies)?, folder));
        Ok(Pipes {
            replies: Box::new(WithTimeout(File::open(replies)?)),
            requests: Box::new(File::options().write(true).open(requests)?),
            stem,
            until_opened,
        })
    }
}

#[cfg(windows)]
impl Pipes {
    pub fn create() -> anyhow::Result<Pipes> {
        use tokio::io::{AsyncReadExt, AsyncWriteExt};
        use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};

        struct Pipe(NamedPipeServer, tokio::runtime::Runtime);

        impl Read for Pipe {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                let reading = async {
                    self.0.connect().await?;
                    self.0.read(buffer).await
                };
                self.1.block_on(async { tokio::time::timeout(interrupt::POLL, reading).await? })
            }
        }

        impl Write for Pipe {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.1.block_on(async {
                    self.0.connect().await?;
                    self.0.write(bytes).await
                })
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        let stem = format!(r"\\.\pipe\tickbench-{}", tickbench_network::http::new_token());
        let pipe = |name: &str| -> io::Result<Box<Pipe>> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let server = runtime.block_on(async { ServerOptions::new().create(format!("{stem}-{name}")) })?;
            Ok(Box::new(Pipe(server, runtime)))
        };
        Ok(Pipes { replies: pipe("replies")?, requests: pipe("requests")?, stem, until_opened: Box::new(()) })
    }
}

/// Waits until there is something to read or accept, or fails with `TimedOut` after [`interrupt::POLL`].
pub fn wait_for_input(source: &impl rustix::fd::AsFd) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let limit = Timespec::try_from(interrupt::POLL).map_err(io::Error::other)?;
    match poll(&mut [PollFd::new(source, PollFlags::IN)], Some(&limit))? {
        0 => Err(io::ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}
