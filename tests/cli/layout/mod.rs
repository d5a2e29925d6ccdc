//! Data flows one way through `src/`.

mod rules;
mod source;

use crate::support::repository;

/// A module may use those in an earlier row, and no others.
const LAYERS: &[&[&str]] = &[
    &["digest", "git", "parallel", "path", "text", "url"],
    &["kind"],
    &["diagnostic", "knowledge"],
    &["encoding"],
    &["json"],
    &["model"],
    &["run"],
    &["bundle", "config", "lock", "secret"],
    &["cassette", "logging", "policy"],
    &["approval", "export", "gate", "propose", "record", "show"],
    &["diff", "suite"],
    &["document"],
    &["validate"],
    &["report"],
    &["command"],
    &["api", "cli"],
    &["lib", "main"],
];

#[test]
fn no_import_runs_upward_or_in_a_circle_and_only_the_cli_reads_its_surroundings() {
    let read = |name: &str| std::fs::read_to_string(repository().join("src").join(name)).ok();
    let faults = Vec::from_iter(rules::faults(&source::modules(&read), LAYERS));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_source_but_a_test_names_a_coding_agent() {
    let files = repository().join("knowledge/agents").read_dir().unwrap();
    let mut names = Vec::from_iter(files.map(|file| {
        file.unwrap().path().file_stem().unwrap().to_str().unwrap().replace("-code", "")
    }));
    names.extend(names.clone().iter().map(|name| name.replace('-', " ")));
    let mut folders = vec![repository().join("src")];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.extend((!path.ends_with("tests")).then_some(path));
            } else if !path.ends_with("tests.rs") {
                let text = std::fs::read_to_string(&path).unwrap().to_lowercase();
                let source = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let named = names.iter().find(|name| source.contains(*name));
                assert_eq!(named, None, "{}", path.display());
            }
        }
    }
}

/// The faults of a made-up crate with this code in `low/a.rs`, which `b` uses, as `c` does `b`.
fn faults_with(code: &str) -> Vec<String> {
    let files = [
        ("lib.rs", "mod cli; mod high; mod low; mod peer; pub use high::High; fn top() {}"),
        ("cli.rs", "fn f() { std::env::args(); }"),
        ("high.rs", "use crate::low::B; pub struct High;"),
        ("peer.rs", ""),
        (
            "low/mod.rs",
            "mod a; mod b; mod c; mod d; pub use self::b::B; use c::C as Other; struct Own;",
        ),
        ("low/a.rs", code),
        ("low/b.rs", "use super::a::A; pub struct B;"),
        ("low/c/mod.rs", "mod inner; pub struct C;"),
        ("low/c/inner.rs", "use super::super::b::B;"),
        ("low/d.rs", "pub enum D {}"),
    ];
    let read = |name: &str| Some(files.iter().find(|file| file.0 == name)?.1.to_owned());
    let layers: &[&[&str]] = &[&["low", "peer"], &["high"], &["cli"], &["lib"]];
    Vec::from_iter(rules::faults(&source::modules(&read), layers))
}

fn assert_each_is(fault: &str, spellings: &[&str]) {
    for code in spellings {
        let faults = faults_with(code);
        let is_caught = !faults.is_empty() && faults.iter().all(|found| found.starts_with(fault));
        assert!(is_caught, "{code}: {faults:?}");
    }
}

#[test]
fn an_upward_import_is_caught_however_it_is_spelled() {
    assert_each_is(
        "upward",
        &[
            "use crate::high::High;",
            "use crate::peer;",
            "use crate::{low::Own, high::{self as h}};",
            "use super::super::high::High;",
            "use self::super::super::high;",
            "use crate::High;",
            "use crate as root; fn f(_: root::high::High) {}",
            "fn f() { crate::top() }",
            "fn f() { use crate::high; }",
            "fn f(_: Vec<crate::high::High>) {}",
            "fn f() { <crate::high::High as Default>::default(); }",
            "fn f() { vec![S { field: crate::high::High }]; }",
            "macro_rules! m { () => { use $crate::{low, high::High}; } }",
            r#"struct S(#[serde(with = "crate::high")] u8);"#,
            "mod inner { use super::super::super::high; }",
            "#[cfg(test)] mod tests {} use crate::high;",
            "#[cfg(not(test))] use crate::high;",
        ],
    );
}

#[test]
fn a_circle_is_caught_however_it_is_spelled() {
    assert_each_is(
        "circle",
        &[
            "use super::b::B;",
            "use crate::low::b::B;",
            "use super::{Own, b};",
            "use super::B;",
            "use crate::low::B;",
            "use super::Other;",
            "use super::c::C;",
            "fn f() { super::B::new(); }",
            "use crate::low as parent; fn f(_: parent::B) {}",
        ],
    );
}

#[test]
fn a_glob_of_a_module_is_refused() {
    assert_each_is("a glob", &["use super::*;", "pub use super::d::*;"]);
}

#[test]
fn the_environment_and_the_clock_are_caught_however_they_are_spelled() {
    assert_each_is(
        "surroundings",
        &[
            "fn f() { std::env::args(); }",
            "use std::{env, fs};",
            "use jiff::Timestamp as T; fn f() { T::now(); }",
            r#"fn f() { format!("{:?}", std::time::SystemTime::now()); }"#,
        ],
    );
}

#[test]
fn tests_comments_and_what_a_parent_defines_are_no_fault() {
    for code in [
        "use super::{Own, d::D::*};",
        "use memchr::memchr; fn f() { memchr::memrchr(); }",
        "pub(crate) struct A; pub(in crate::low) struct Wide;",
        "/// See [`crate::high`].\nconst TEXT: &str = \"crate::high\";",
        "#[cfg(test)] mod tests;",
        "#[cfg(test)] mod tests { use crate::high::*; }",
        "#[cfg(test)] use super::b::B; impl A { #[cfg(test)] fn f(_: crate::High) {} }",
    ] {
        assert_eq!(faults_with(code), [""; 0], "{code}");
    }
}
