//! Implements the hidden command `kubekiln man-pages`. It exists for the release script, and is not
//! a public interface.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::{Cli, EXIT_CODES};
use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext};

/// Write a man page for each command
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  kubekiln man-pages /usr/local/share/man/man1")]
pub struct ManPagesCommand {
    /// The folder in which to write the pages
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl ManPagesCommand {
    pub fn run(self) -> Result<()> {
        let mut top = Cli::command().disable_help_subcommand(true);
        top.build();
        std::fs::create_dir_all(&self.folder).cannot("create the folder", &self.folder)?;
        write(&top, &self.folder)
    }
}

fn write(command: &clap::Command, folder: &Path) -> Result<()> {
    let source = concat!("kubekiln ", env!("CARGO_PKG_VERSION"));
    let man = clap_mangen::Man::new(command.clone()).source(source);
    let (path, mut page) = (folder.join(man.get_filename()), Vec::new());
    man.render(&mut page).cannot("write", &path)?;
    let page = String::from_utf8_lossy(&page).replace("Examples:\n", "").replace("Example:\n", "");
    let page =
        page.replace(".SH EXTRA\n", &format!(".SH EXIT STATUS\n{EXIT_CODES}\n.SH EXAMPLES\n.nf\n"));
    fs::replace(&path, page.as_bytes(), fs::PUBLIC)?;
    command.get_subcommands().filter(|it| !it.is_hide_set()).try_for_each(|it| write(it, folder))
}
