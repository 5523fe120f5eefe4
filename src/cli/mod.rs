//! The command line: a file per subcommand.

mod audit;
mod bake;
mod calc;
mod camera_flags;
mod completions;
mod declared_flags;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod ineffective_flags;
mod info;
mod named_flags;
mod output;
mod settings_flags;
mod simplify;
#[cfg(all(test, feature = "gpu"))]
mod tests;
mod threshold_flags;
#[cfg(feature = "window")]
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::cache::Cache;
use crate::settings::OnOff;

/// A level-of-detail viewer: fly through thousands of instances of a model and see where it pops.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: settings_flags::SettingsFlags,
    /// Reuse levels that were built before. LODSCOPE_CACHE_DIR names their folder
    #[arg(long, global = true, default_value = "on", help_heading = "Cache")]
    cache: OnOff,
}

#[derive(Subcommand)]
enum Command {
    Info(Box<info::Command>),
    Simplify(Box<simplify::Command>),
    Bake(Box<bake::Command>),
    Audit(Box<audit::Command>),
    #[command(flatten)]
    Gpu(Box<gpu::Command>),
    Calc(calc::Command),
    Completions(completions::Command),
}

/// Each line is a command, at least two spaces, and what the command does.
const EXAMPLES: &str = include_str!("../../assets/examples.txt");

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    EXAMPLES.lines().filter_map(|line| line.split_once("  "))
}

/// The whole command line, with examples in each command's help. Any value may be negative, so that
/// `--tau -1` meets the flag's range check rather than being read as another flag.
fn command_line() -> clap::Command {
    fn finish(command: clap::Command) -> clap::Command {
        let name = command.get_name();
        let own = examples().filter(|(words, _)| words.split(' ').take(2).any(|word| word == name));
        let help: String =
            own.map(|(words, what)| format!("\n  # {}\n  {words}\n", what.trim())).collect();
        let command = command.after_help(format!("Examples:{help}")).mut_args(|arg| {
            let takes_value = arg.get_action().takes_values();
            arg.allow_negative_numbers(takes_value)
        });
        command.mut_subcommands(finish)
    }
    finish(CommandLine::command())
}

/// Runs the `lodscope` command with this process's arguments.
pub fn run_command_line() -> ExitCode {
    let parsed = CommandLine::from_arg_matches(&command_line().get_matches())
        .unwrap_or_else(|error| error.exit());
    // If the calling program ignores Ctrl-C or has its own handler, that is left in place.
    let _ = ctrlc::try_set_handler(|| {
        let _writes_blocked = crate::formats::remove_temporary_files();
        // SAFETY: `_exit` only ends the process. `exit` would unload the graphics driver while
        // other threads still use it.
        unsafe { libc::_exit(130) }
    });
    let cache = if parsed.cache == OnOff::On { Cache::of_user() } else { Cache::default() };
    let outcome = match parsed.command {
        Some(Command::Info(command)) => command.run(),
        Some(Command::Simplify(command)) => command.run(),
        Some(Command::Bake(command)) => command.run(cache),
        Some(Command::Audit(command)) => command.run(cache),
        Some(Command::Gpu(command)) => command.run(cache),
        Some(Command::Calc(command)) => command.run(),
        Some(Command::Completions(command)) => command.run(command_line()),
        #[cfg(feature = "window")]
        None => view::run(parsed.view, cache),
        #[cfg(not(feature = "window"))]
        None => Err(output::MissingFeature { needed_by: "the viewer", feature: "window" }.into()),
    };
    outcome.map_or_else(output::report_failure, |()| ExitCode::SUCCESS)
}
