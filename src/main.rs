//! The `lodscope` command.

fn main() -> std::process::ExitCode {
    lodscope::run_command_line()
}
