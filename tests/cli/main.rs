//! Tests of the binary, one module a topic.
//!
//! Tests that need more than this repository are ignored unless they are asked for, as `.ci/run`
//! does. Each says what it needs.

#[cfg(target_os = "linux")]
mod action;
#[cfg(target_os = "linux")]
mod agents;
mod baseline;
#[cfg(target_os = "linux")]
mod cassettes;
#[cfg(target_os = "linux")]
mod causes;
#[cfg(target_os = "linux")]
mod clients;
mod config;
mod config_ref;
mod containers;
mod corpus;
mod damage;
mod diff;
#[cfg(target_os = "linux")]
mod diff_v1;
#[cfg(target_os = "linux")]
mod docs;
#[cfg(target_os = "linux")]
mod endings;
mod evidence;
#[cfg(unix)]
mod export;
#[cfg(target_os = "linux")]
mod full_view;
mod gate;
mod gate_laws;
mod gate_table;
#[cfg(target_os = "linux")]
mod grants;
#[cfg(target_os = "linux")]
mod hosts;
mod html;
mod init;
mod layout;
mod limits;
#[cfg(target_os = "linux")]
mod live;
#[cfg(target_os = "linux")]
mod logging;
#[cfg(target_os = "linux")]
mod mcp;
#[cfg(target_os = "linux")]
mod output;
mod patterns;
#[cfg(target_os = "linux")]
mod presets;
mod receipt;
#[cfg(target_os = "linux")]
mod record;
mod refusals;
#[cfg(target_os = "linux")]
mod relay;
mod released;
mod reports;
#[cfg(target_os = "linux")]
mod reviewing;
#[cfg(target_os = "linux")]
mod secrets;
mod services;
#[cfg(target_os = "linux")]
mod show;
mod snapshots;
#[cfg(target_os = "linux")]
mod suite;
mod support;
#[cfg(target_os = "linux")]
mod tracer;
#[cfg(target_os = "linux")]
mod tracer_signals;
#[cfg(target_os = "linux")]
mod tracer_v0;
#[cfg(target_os = "linux")]
mod undo;
mod validate;
