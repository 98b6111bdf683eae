//! The command line: one file per command.

mod bench;
mod demo;
mod eval;
mod info;
mod label;
mod map;
mod options;
mod progress;
mod render;
mod train;

use crate::formats::terminal::printable;
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use tracing_subscriber::fmt::format::debug_fn;

/// Labels every point of a lidar scan: ground, vehicle, building, vegetation and more.
#[derive(Parser)]
#[command(name = "spinlabel", bin_name = "spinlabel", version)]
enum Command {
    /// Simulate a drive, label it, and write pictures, a bag and a map
    Demo(demo::Args),
    /// Label a bag, a cloud file, a folder of them, or a KITTI sequence
    Label(label::Args),
    /// Build one labeled cloud of a whole drive
    Map(map::Args),
    /// Train a model on labeled scans
    Train(train::Args),
    /// Score a model against labeled scans
    Eval(eval::Args),
    /// Time every stage, from point bytes in memory to labels
    Bench(bench::Args),
    /// Draw a labeled scan
    Render(render::Args),
    /// Describe a bag, a cloud or a model
    Info(info::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Demo(args) => demo::run(args),
            Self::Label(args) => label::run(args),
            Self::Map(args) => map::run(args),
            Self::Train(args) => train::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Render(args) => render::run(args),
            Self::Info(args) => info::run(args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "spinlabel", &mut script);
                print(String::from_utf8(script)?)
            }
        }
    }
}

/// Prints a command's result. Unlike `println!`, it takes a closed pipe (`| head`) calmly.
fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{}", printable(&text.to_string())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn complain(text: impl Display) {
    // After SIGHUP there is no terminal to tell.
    let _ = writeln!(io::stderr(), "{}", printable(text.to_string().trim_end()));
}

/// Runs the command that `args` spell, program name first, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Command::try_parse_from(args) {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            complain(mistake.render());
            return 2;
        }
    };
    let fields = debug_fn(|line, _, value| line.write_str(&printable(&format!("{value:?}"))));
    // Python may run several commands in one process; the first subscriber then stays.
    let _ = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .fmt_fields(fields)
        .without_time()
        .with_target(false)
        .with_ansi(io::stderr().is_terminal())
        .log_internal_errors(false)
        .try_init();
    match command.run() {
        Ok(()) => 0,
        Err(error) => {
            complain(format_args!("error: {error:#}"));
            1
        }
    }
}
