//! The command line: a file per subcommand.

mod bake;
mod bake_clusters;
mod bake_tileset;
mod batch;
mod bench;
mod calc;
mod chain_flags;
mod completions;
mod flag;
mod geometry_flags;
mod headless;
mod hlod_flags;
mod idle_flags;
mod import_flags;
mod info;
mod model_files;
mod output;
mod pops;
mod render;
mod scale_flags;
mod scores;
mod select_flags;
mod settings_flags;
mod simplify;
#[cfg(test)]
mod tests;
mod tune;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// A level-of-detail viewer: fly through thousands of instances of a model and see where it pops.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: settings_flags::SettingsFlags,
}

#[derive(Subcommand)]
enum Command {
    Info(info::Command),
    Simplify(simplify::Command),
    Bake(bake::Command),
    Render(render::Command),
    Bench(bench::Command),
    Pops(pops::Command),
    Tune(tune::Command),
    Calc(calc::Command),
    Completions(completions::Command),
}

/// Each is a command, at least two spaces, and what it does.
const EXAMPLES: &str = include_str!("../../assets/examples.txt");

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    EXAMPLES.lines().filter_map(|line| line.split_once("  "))
}

/// With examples, and with any value allowed to be negative, so that it meets the flag's own check
/// rather than pass for a flag.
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
    let CommandLine { command, view } =
        CommandLine::from_arg_matches(&command_line().get_matches())
            .unwrap_or_else(|error| error.exit());
    // If the caller ignores the signal or has a handler of its own, that stays.
    let _ = ctrlc::try_set_handler(|| {
        let _no_more = crate::formats::discard_drafts();
        // SAFETY: it only ends the process. `exit` would tear the driver down under threads that use it.
        unsafe { libc::_exit(130) }
    });
    if matches!(command, None | Some(Command::Bench(_))) {
        // As one of the workers, the thread that draws hands out work without allocating or
        // waiting to be woken. If a pool exists already, it will do.
        let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    }
    let outcome = match command {
        Some(Command::Info(command)) => command.run(),
        Some(Command::Simplify(command)) => command.run(),
        Some(Command::Bake(command)) => command.run(),
        Some(Command::Render(command)) => command.run(),
        Some(Command::Bench(command)) => command.run(),
        Some(Command::Pops(command)) => command.run(),
        Some(Command::Tune(command)) => command.run(),
        Some(Command::Calc(command)) => command.run(),
        Some(Command::Completions(command)) => command.run(command_line()),
        None => view::run(view),
    };
    outcome.map_or_else(output::report_failure, |()| ExitCode::SUCCESS)
}
