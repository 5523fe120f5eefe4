//! The command line: a file per subcommand.

mod bake;
mod bake_clusters;
mod bake_tileset;
mod batch;
mod bench;
mod calc;
mod chain_flags;
mod flag;
mod geometry_flags;
mod headless;
mod hlod_flags;
mod import_flags;
mod info;
mod output;
mod pops;
mod render;
mod scale_flags;
mod select_flags;
mod settings_flags;
mod simplify;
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
}

/// Lets any value be negative, so that it meets the flag's own check rather than pass for a flag.
fn parse() -> CommandLine {
    fn lenient(command: clap::Command) -> clap::Command {
        let command = command.mut_args(|arg| {
            let takes_value = arg.get_action().takes_values();
            arg.allow_negative_numbers(takes_value)
        });
        command.mut_subcommands(lenient)
    }
    let matches = lenient(CommandLine::command()).get_matches();
    CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

/// Runs the `lodscope` command with this process's arguments.
pub fn run_command_line() -> ExitCode {
    let CommandLine { command, view } = parse();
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
        None => view::run(view),
    };
    outcome.map_or_else(output::report_failure, |()| ExitCode::SUCCESS)
}
