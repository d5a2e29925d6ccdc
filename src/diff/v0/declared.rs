//! Checks the runtime and work-dir prefix that each side of a cross-runtime diff must declare.

use crate::bundle::v0::{Category, Surface};
use crate::config::{Declarable, check_prefix};
use crate::diagnostic::{Code, Problem, Problems, both, problem};
use crate::run::{Declaration, Provenance, Runtime, Setting, Side};
use crate::text::{Word, did_you_mean};

/// Each side's runtime and prefix.
pub fn check([base, head]: &[Declaration; 2]) -> Result<[(Runtime, &str); 2], Problems> {
    let runtimes = both(runtime(Side::Base, base), runtime(Side::Head, head)).and_then(|(a, b)| {
        let places = [base, head].into_iter().flat_map(|side| &side.runtime);
        let labels = ["the base", "the head"];
        let problem = problem!(SameRuntime, "both sides have the runtime {a}");
        if a == b {
            Err(problem
                .at(places.zip(labels).map(|(runtime, label)| runtime.at.label(label)))
                .into())
        } else {
            Ok((a, b))
        }
    });
    let (runtimes, prefixes) =
        both(runtimes, both(prefix(Side::Base, base), prefix(Side::Head, head)))?;
    Ok([(runtimes.0, prefixes.0), (runtimes.1, prefixes.1)])
}

/// What is wrong with the declarations even though a bundle could not be read. That bundle may
/// declare what its side lacks, so nothing counts as undeclared there.
pub fn check_given(declared: &[Declaration; 2], read: [bool; 2]) -> Problems {
    let mut problems = check(declared).err().unwrap_or_default();
    for ((side, declared), _) in Side::all().zip(declared).zip(read).filter(|(_, read)| !read) {
        let undeclared = [
            declared.runtime.is_none().then(|| undeclared_runtime(side)),
            declared.prefix.is_none().then(|| undeclared_prefix(side, declared)),
        ];
        problems.retain(|problem| undeclared.iter().flatten().all(|excused| excused != problem));
    }
    problems
}

/// A prefix that no path has is usually mistyped.
pub fn unused_prefix(side: Side, declared: &Declaration, surface: &Surface) -> Option<Problem> {
    let prefix = declared.prefix.as_ref().filter(|prefix| prefix.from != Provenance::Bundle)?;
    let is_unused = surface.values(Category::Files).len() > 0
        && !surface.has_prefix(Category::Files, &prefix.value);
    let problem = problem!(UnusedPrefix, "no path of the {side} starts with `{}`", prefix.value);
    is_unused.then(|| problem.at([prefix.at.label("declared here")]))
}

fn runtime(side: Side, declared: &Declaration) -> Result<Runtime, Problems> {
    let Setting { value, at, .. } =
        declared.runtime.as_ref().ok_or_else(|| undeclared_runtime(side))?;
    Runtime::parse(value).ok_or_else(|| {
        problem!(
            UnknownRuntime,
            "the {side}'s runtime, `{value}`, is not one that the v0 format knows"
        )
        .at([at.label("unknown runtime")])
        .help_lines(did_you_mean(Runtime::id_for(value), Runtime::spellings()))
        .help(choices(side))
        .help(Code::UnknownRuntime.remedy())
        .into()
    })
}

fn choices(side: Side) -> String {
    format!("Pass `{}` with one of: {}.", Declarable::Runtime.flag(side), Runtime::listed())
}

fn undeclared_runtime(side: Side) -> Problem {
    let variable = Declarable::Runtime.variable(side);
    problem!(
        UndeclaredRuntime,
        "the {side} has no runtime: its bundle has no `run_started` event that names one"
    )
    .help(choices(side))
    .help(format!("Or set {variable}, or compare one runtime with `--same-runtime`."))
    .help("`--contract v1` compares any two runs, and needs no runtime.")
}

fn prefix(side: Side, declared: &Declaration) -> Result<&str, Problems> {
    let setting = declared.prefix.as_ref().ok_or_else(|| undeclared_prefix(side, declared))?;
    check_prefix(&format!("the {side}'s work-dir prefix"), &setting.value, &setting.at)?;
    Ok(&setting.value)
}

fn undeclared_prefix(side: Side, declared: &Declaration) -> Problem {
    let (flag, variable) = (Declarable::Prefix.flag(side), Declarable::Prefix.variable(side));
    let table = match declared.runtime.as_ref().and_then(|setting| Runtime::parse(&setting.value)) {
        Some(runtime) => format!("[runtime.{runtime}.roots]"),
        None => "[roots]".to_owned(),
    };
    problem!(UndeclaredPrefix, "the {side} has no work-dir prefix")
        .help(format!("Pass `{flag} /path/to/workdir/`, or set {variable},"))
        .help("or declare it in assay-diff.toml, which `assay-diff init BASE HEAD` proposes:")
        .help(format!("  {table}"))
        .help("  work = \"/path/to/{run_id}/workdir/\"")
        .help("`--contract v1` needs none, but compares better with one.")
}
