//! `lodscope info`.

#[derive(clap::Args)]
pub struct Command {}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("not built yet")
    }
}
