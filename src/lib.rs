//! Shows and gates what an AI agent now touches that it did not before.

mod bundle;
mod config;
mod contract;
mod diff;
mod gate;
mod job;
mod model;
mod report;
mod source;
mod validate;
