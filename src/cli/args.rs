//! The options that several commands share.

use std::io::IsTerminal;

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::civil::Date;

use super::reports::Reports;
use crate::bundle::{Origin, Size};
use crate::command::output::Target;
use crate::command::runs::RunSource;
use crate::config::Declarable;
use crate::report::ReportFormat;
use crate::run::{Declaration, Provenance, Side};
use crate::text::Word;

/// Parses one word of a closed set.
pub fn one_of<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::spellings()).try_map(|text| W::parse(&text).ok_or("unknown"))
}

/// What `--format` says: `None` for `auto`.
#[derive(Clone, Copy)]
struct FormatChoice<F>(Option<F>);

fn format_choice<F: ReportFormat>() -> impl TypedValueParser<Value = FormatChoice<F>> {
    PossibleValuesParser::new(["auto"].into_iter().chain(F::spellings()))
        .map(|word| FormatChoice(F::parse(&word)))
}

fn format_and_file<F: ReportFormat>(text: &str) -> Result<(F, Utf8PathBuf), String> {
    let pair = text.split_once('=').filter(|(_, file)| !file.is_empty());
    pair.and_then(|(name, file)| Some((F::parse(name)?, file.into())))
        .ok_or_else(|| format!("expected FORMAT=FILE, where FORMAT is one of {}", F::listed()))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs<F: ReportFormat> {
    /// The result's format; auto is text on a terminal, and json otherwise
    #[arg(long, value_name = "FORMAT", default_value = "auto", value_parser = format_choice::<F>())]
    format: FormatChoice<F>,
    /// Write the result to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// Also write FORMAT to FILE; repeatable
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file::<F>)]
    report: Vec<(F, Utf8PathBuf)>,
}

impl<F: ReportFormat> Outputs<F> {
    /// Returns each format to write, and where. The main result comes first.
    pub fn reports(&self, prefer_json: bool) -> Reports<F> {
        let target = self.output.as_deref().map_or(Target::Stdout, Target::new);
        let on_terminal = target == Target::Stdout && std::io::stdout().is_terminal();
        let auto = if on_terminal && !prefer_json { F::TEXT } else { F::JSON };
        let format = self.format.0.unwrap_or(auto);
        let others = self.report.iter().map(|(format, file)| (*format, Target::new(file)));
        Reports([(format, target)].into_iter().chain(others).collect())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Declaring a side")]
pub struct Sides {
    /// The base's runtime [env: ASSAY_DIFF_BASE_RUNTIME]
    #[arg(long, value_name = "NAME")]
    base_runtime: Option<String>,
    /// The head's runtime [env: ASSAY_DIFF_HEAD_RUNTIME]
    #[arg(long, value_name = "NAME")]
    head_runtime: Option<String>,
    /// The base's work dir, ending in / [env: ASSAY_DIFF_BASE_WORK_DIR_PREFIX]
    #[arg(long, value_name = "DIR")]
    base_work_dir_prefix: Option<String>,
    /// The head's work dir, ending in / [env: ASSAY_DIFF_HEAD_WORK_DIR_PREFIX]
    #[arg(long, value_name = "DIR")]
    head_work_dir_prefix: Option<String>,
}

/// Returns what the flags declare, or else the variables. CI systems set unused ones to nothing.
fn declaration(side: Side, runtime: &Option<String>, prefix: &Option<String>) -> Declaration {
    let given = |what: Declarable, flag: &Option<String>| {
        if let Some(value) = flag {
            return Some(what.given(side, value, Provenance::Flag));
        }
        let value = std::env::var_os(what.variable(side)).filter(|value| !value.is_empty())?;
        Some(what.given(side, &value.to_string_lossy(), Provenance::Environment))
    };
    let runtime = given(Declarable::Runtime, runtime);
    Declaration { runtime, prefix: given(Declarable::Prefix, prefix) }
}

impl Sides {
    pub fn input(&self, side: Side, origin: Origin) -> RunSource {
        let (runtime, prefix) = match side {
            Side::Base => (&self.base_runtime, &self.base_work_dir_prefix),
            Side::Head => (&self.head_runtime, &self.head_work_dir_prefix),
        };
        RunSource::new(origin, declaration(side, runtime, prefix))
    }
}

/// For runs that are on no side. They are declared as a head is, since each was one.
#[derive(clap::Args)]
pub struct RunDeclaration {
    /// The runtime [env: ASSAY_DIFF_HEAD_RUNTIME]
    #[arg(long, value_name = "NAME", aliases = ["runtime", "base-runtime"])]
    pub head_runtime: Option<String>,
    /// The work dir, ending in / [env: ASSAY_DIFF_HEAD_WORK_DIR_PREFIX]
    #[arg(long, value_name = "DIR", aliases = ["work-dir-prefix", "base-work-dir-prefix"])]
    head_work_dir_prefix: Option<String>,
}

impl RunDeclaration {
    pub fn given(&self) -> Declaration {
        declaration(Side::Head, &self.head_runtime, &self.head_work_dir_prefix)
    }
}

#[derive(clap::Args)]
pub struct Limits {
    /// The most that one bundle may hold once inflated
    #[arg(long, value_name = "SIZE", default_value = "2GiB")]
    pub max_size: Size,
}

#[derive(clap::Args)]
pub struct Clock {
    /// The date on which `expires` is judged [default: today, in UTC]
    #[arg(long, value_name = "DATE", value_parser = date)]
    today: Option<Date>,
}

impl Clock {
    pub fn today(&self) -> Date {
        self.today.unwrap_or_else(today)
    }
}

pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

pub fn date(text: &str) -> Result<Date, &'static str> {
    let date = text.parse().ok().filter(|date: &Date| date.to_string() == text);
    date.ok_or("expected a date such as 2027-03-31")
}
