//! What `explain` prints.

use super::text::{BOLD, paint};
use crate::diagnostic::{Class, Code};
use crate::text::Word;

fn heading(class: Class) -> &'static str {
    match class {
        Class::Finding => "Findings fail the gate (exit 1)",
        Class::Gap => "Gaps keep the evidence from telling (exit 3)",
        Class::Warning => "Warnings change no outcome",
        Class::Note => "Notes change no outcome",
        Class::Error => "Errors stop a command (exit 2), or fail a check (exit 1)",
    }
}

fn by_class(section: impl Fn(&str, &mut dyn Iterator<Item = Code>) -> String) -> String {
    let sections = Class::all().map(|class| {
        section(heading(class), &mut Code::all().filter(|code| code.class() == class))
    });
    sections.collect::<Vec<_>>().join("\n")
}

pub fn list() -> String {
    by_class(|heading, codes| {
        let lines: Vec<_> = codes.map(|code| format!("  {code:<22} {}\n", code.title())).collect();
        format!("{}\n{}", paint(BOLD, heading), lines.concat())
    })
}

pub fn explain(code: Code) -> String {
    let meaning = code.meaning().replace(". ", ".\n");
    format!("{} ({})\n\n{meaning}\n\n{}\n", paint(BOLD, code), code.class(), code.remedy())
}

/// Returns the manual's index of codes.
#[cfg(test)]
pub fn manual() -> String {
    let lists = by_class(|heading, codes| {
        let items = String::from_iter(codes.map(|code| format!("- `{code}`: {}.\n", code.title())));
        format!("## {heading}\n\n{items}")
    });
    format!(
        "# Codes\n\n`assay-diff explain CODE` says more of each, and what to do. Codes are stable, but their wording may change.\n\n{lists}"
    )
}
