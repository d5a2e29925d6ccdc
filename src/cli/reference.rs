//! The commands that print what is built in: `explain`, `schema`, `completions` and `man`.

use strum::VariantArray;

use super::args::one_of;
use super::exit::{Exit, Ran};
use super::output;
use crate::command::output::{Target, unwritable};
use crate::diagnostic::{Code, problem};
use crate::document::Schema;
use crate::knowledge::Preset;
use crate::report::{Rendered, catalogue};
use crate::text::{Word, did_you_mean};

fn print(content: Rendered) -> Ran {
    output::write_all(&[(Target::Stdout, content)]).map(|()| Exit::Success)
}

/// Explain a code or a preset, or list them all
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  assay-diff explain new-write\n  assay-diff explain preset git"
)]
pub struct Explain {
    /// A code, as reports and errors print it, or the word `preset`
    code: Option<String>,
    /// After `preset`: the one whose rules to print
    #[arg(value_parser = one_of::<Preset>())]
    preset: Option<Preset>,
}

impl Explain {
    pub fn run(&self) -> Ran {
        let Some(name) = &self.code else {
            return print(Rendered::Painted(catalogue::list()));
        };
        let word = name.to_lowercase().replace('_', "-");
        match self.preset {
            Some(preset) if word == "preset" => {
                return print(Rendered::verbatim(format!(
                    "# Could hide {}.\n\n{}",
                    preset.data().could_hide,
                    preset.rules()
                )));
            }
            Some(preset) => {
                return Err(problem!(Usage, "`explain` takes one code")
                    .help(format!("For the preset, run `assay-diff explain preset {preset}`."))
                    .into());
            }
            None if word == "preset" => {
                let lines = Preset::all()
                    .map(|preset| format!("{preset:11} could hide {}\n", preset.data().could_hide));
                return print(Rendered::verbatim(lines.collect::<String>()));
            }
            None => {}
        }
        let code = Code::all().find(|code| code.as_str() == word).ok_or_else(|| {
            problem!(Usage, "`{name}` is not a code")
                .help_lines(did_you_mean(name, Code::all().map(Code::as_str)))
                .help("`assay-diff explain` lists them all.")
        })?;
        print(Rendered::Painted(catalogue::explain(code)))
    }
}

/// Print a built-in JSON Schema, or list them all
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  assay-diff schema config > assay-diff.schema.json")]
pub struct PrintSchema {
    /// The document that the schema describes
    #[arg(value_parser = one_of::<Schema>())]
    name: Option<Schema>,
}

impl PrintSchema {
    pub fn run(&self) -> Ran {
        let line = |schema: &Schema| {
            format!("{schema:<13} {}\n", schema.json()["title"].as_str().unwrap_or_default())
        };
        print(Rendered::verbatim(self.name.map_or_else(
            || Schema::VARIANTS.iter().map(line).collect(),
            |schema| schema.text().into_owned(),
        )))
    }
}

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(assay-diff completions bash)")]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(&self, mut cli: clap::Command) -> Ran {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "assay-diff", &mut script);
        // clap_complete's Bash script takes the hyphen in our name for a subcommand in its `case`
        // labels only, so that none of them would ever match.
        let script = String::from_utf8_lossy(&script).replace("assay__subcmd__diff", "assay__diff");
        print(Rendered::verbatim(script))
    }
}

/// Print the man page, with every command in it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  assay-diff man | man -l -")]
pub struct Man {}

impl Man {
    pub fn run(cli: clap::Command) -> Ran {
        let page = man_page(cli).map_err(|error| unwritable("the man page", &error))?;
        print(Rendered::Verbatim(page))
    }
}

/// clap_mangen makes a page for each command, which one file cannot install. So each command's
/// help follows the main page as a section.
fn man_page(cli: clap::Command) -> std::io::Result<Vec<u8>> {
    use clap_mangen::roff::{Roff, roman};

    let (man, mut page) = (clap_mangen::Man::new(cli.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let mut roff = Roff::new();
    let mut section = |title: &str, text: &str| {
        roff.control("SH", [title]).control("nf", []).text([roman(text)]).control("fi", []);
    };
    section("SYNOPSIS", "assay-diff [OPTIONS] BASE HEAD\nassay-diff COMMAND [OPTIONS]");
    for (index, (name, help)) in helps(cli).iter().enumerate() {
        section(&if index == 0 { "DESCRIPTION".to_owned() } else { name.to_uppercase() }, help);
    }
    section(
        "FILES",
        "assay-diff.toml  the nearest one, up to the repository root\nassay-diff.lock  beside it",
    );
    page.extend(roff.to_roff().bytes());
    Ok(page)
}

/// Returns each command's name and long help.
fn helps(cli: clap::Command) -> Vec<(String, String)> {
    let mut root = cli.term_width(78).disable_help_subcommand(true);
    root.build();
    let commands = [root.clone()].into_iter().chain(root.get_subcommands().cloned());
    let help = |mut command: clap::Command| {
        let text = command.render_long_help().to_string();
        let lines = Vec::from_iter(text.lines().map(str::trim_end));
        (command.get_bin_name().unwrap_or_default().to_owned(), lines.join("\n"))
    };
    commands.map(help).collect()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    /// With `UPDATE_DOCS=1`, writes the page instead of comparing.
    fn assert_generated(page: &str, expected: &str) {
        let path = format!("{}/{page}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, expected).unwrap();
        }
        let actual = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(actual == expected, "{page} is out of date; run `UPDATE_DOCS=1 cargo test --lib`");
    }

    /// Returns the flags that a command's short help shows, apart from those of every command.
    fn own_flags(command: &clap::Command) -> impl Iterator<Item = &clap::Arg> {
        command.get_arguments().filter(|flag| {
            flag.get_long().is_some() && !flag.is_hide_short_help_set() && !flag.is_global_set()
        })
    }

    #[test]
    fn the_command_reference_is_current() {
        Cli::command().debug_assert();
        let mut page = "# Commands\n\nEach flag is described where it first appears. `assay-diff COMMAND --help` has examples, and `assay-diff man` all of it.\n\nEvery command takes:\n\n".to_owned();
        let item = |flag: &clap::Arg| format!("- `{flag}`: {}\n", flag.get_help().unwrap());
        let mut described = std::collections::BTreeSet::new();
        let mut root = Cli::command().disable_help_subcommand(true).disable_help_flag(true);
        root.build();
        page.extend(root.get_arguments().filter(|flag| flag.is_global_set()).map(item));
        let (bare, with_flags): (Vec<_>, Vec<_>) =
            root.get_subcommands().partition(|command| own_flags(command).next().is_none());
        for command in with_flags {
            let (new, known): (Vec<_>, Vec<_>) = own_flags(command).partition(|flag| {
                described.insert((
                    flag.get_long().map(str::to_owned),
                    flag.get_help().map(ToString::to_string),
                ))
            });
            let name = |flag: &clap::Arg| format!("`--{}`", flag.get_long().unwrap());
            page +=
                &format!("\n## {}\n\n{}.\n\n", command.get_name(), command.get_about().unwrap());
            page.extend(new.into_iter().map(item));
            if !known.is_empty() {
                page +=
                    &format!("- Also {}\n", Vec::from_iter(known.into_iter().map(name)).join(", "));
            }
        }
        page += "\n## Other commands\n\n";
        for command in bare {
            page += &format!("- `{}`: {}\n", command.get_name(), command.get_about().unwrap());
        }
        assert_generated("docs/commands.md", &page);
    }

    #[test]
    fn the_copy_of_each_schema_is_current() {
        for schema in Schema::VARIANTS {
            assert_generated(
                &format!("schemas/{schema}.schema.json"),
                &schema.text().replace("\r\n", "\n"),
            );
        }
    }

    #[test]
    fn the_code_reference_is_current() {
        assert_generated("docs/codes.md", &catalogue::manual());
    }
}
