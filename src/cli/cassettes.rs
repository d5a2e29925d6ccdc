//! `assay-diff diff` of two cassettes, and `assay-diff show` of one.

use std::rc::Rc;

use super::console::Console;
use super::exit::{Exit, Ran};
use super::reports::{Presented, Reports};
use crate::command::cassettes;
use crate::command::plan::Plan;
use crate::document;
use crate::report::{ChangesReport, DescriptionFormat};

pub fn run(plan: &Plan, reports: &Reports<DescriptionFormat>) -> Ran {
    reports.deliver(cassettes::run(plan, &Console), |changes| {
        let report = ChangesReport { changes, is_of_one_file: plan.inputs.len() == 1 };
        let json = Rc::new(document::changes(changes)?);
        let outputs = reports.render(|format| format.changes(&report, &json));
        Ok(Presented { outputs, notes: String::new(), exit: Exit::Success })
    })
}
