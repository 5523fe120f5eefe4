//! The command line: a file per subcommand.

mod chain_flags;
mod import_flags;
mod info;
mod output;
mod simplify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A level-of-detail viewer: fly through thousands of instances of a model and see where it pops.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Info(info::Command),
    Simplify(simplify::Command),
}

/// Runs the `lodscope` command with this process's arguments.
pub fn run_command_line() -> ExitCode {
    let outcome: anyhow::Result<()> = match CommandLine::parse().command {
        Some(Command::Info(command)) => command.run(),
        Some(Command::Simplify(command)) => command.run(),
        None => Ok(()),
    };
    outcome.map_or_else(output::report_failure, |()| ExitCode::SUCCESS)
}
