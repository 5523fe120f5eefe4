//! `lodscope completions`.

use clap_complete::Shell;

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
pub struct Command {
    shell: Shell,
}

impl Command {
    pub fn run(self, mut command_line: clap::Command) -> anyhow::Result<()> {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, "lodscope", &mut script);
        Ok(super::output::print(&script)?)
    }
}
