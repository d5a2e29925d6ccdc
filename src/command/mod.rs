//! One use case a file, from an owned request to an outcome. Nothing here prints, or reads the
//! environment or the clock: see [`frontend`]. Of the results, only a recording is written here, with
//! its cassette if `record` made one.

pub mod accept;
pub mod agent;
pub mod baseline;
pub mod cassettes;
pub mod diff;
pub mod expected;
pub mod export;
pub mod frontend;
pub mod gate;
pub mod gather;
pub mod init;
mod keep_replies;
mod live_run;
mod merge;
pub mod model_source;
pub mod output;
pub mod plan;
pub mod receipt;
pub mod record;
pub mod recorder;
mod runner;
pub mod runs;
mod scenario;
mod scratch;
pub mod settings;
pub mod shell;
pub mod show;
pub mod suite;
pub mod validate;
pub mod verify;
pub mod waive;
mod workflow;
