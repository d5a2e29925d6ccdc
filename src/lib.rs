//! Shows and gates what an AI agent now touches that it did not before.
//!
//! This is the library under the `assay-diff` command. It offers the command's two jobs, [`diff()`]
//! and [`Gate`], and returns the same self-validated JSON documents. Unlike the command, it reads no
//! environment variable and no clock, and searches for no config.
//!
//! ```
//! use assay_diff::{Bundle, Gate, Outcome, Status};
//!
//! let base = Bundle::at("testdata/demo/base");
//! let head = Bundle::at("testdata/demo/head");
//!
//! let diff = assay_diff::diff(&base, &head)?;
//! assert_eq!(diff.status, Status::Clean);
//! assert!(diff.json.contains("<work>/out/summary.md"));
//!
//! // The frozen format knows two runtimes. This one takes any pair.
//! assert!(assay_diff::diff_v1(&base, &base)?.json.contains("assay_diff.diff.v1"));
//!
//! let verdict = Gate::on("2027-01-15")?.base(base).judge(&head)?;
//! assert_eq!(verdict.outcome, Outcome::Fail);
//! # Ok::<(), assay_diff::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "some items serve only the recorder")
)]

mod api;
mod approval;
mod bundle;
mod cassette;
mod cli;
mod command;
mod config;
mod diagnostic;
mod diff;
mod digest;
mod document;
mod encoding;
mod export;
mod gate;
mod git;
mod json;
mod kind;
mod knowledge;
mod lock;
mod logging;
mod model;
mod parallel;
mod path;
mod policy;
mod propose;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod record;
mod report;
mod run;
mod secret;
mod show;
mod suite;
mod text;
mod url;

mod validate;

pub use api::{Bundle, Diff, Error, Gate, Verdict, diff, diff_same_runtime, diff_v1};
pub use diff::Status;
pub use gate::Outcome;

/// Runs the command line, as the binary's `main` does. It is not part of the library's interface.
#[doc(hidden)]
pub fn run_command_line() -> std::process::ExitCode {
    cli::main()
}
