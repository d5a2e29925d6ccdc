//! One run, as a page.

use maud::html;

use super::table::{Causes, Row, left_beside, table};
use super::timeline::{Lane, timeline};
use super::{Tone, facts, listing, page, sentences, shown};
use crate::knowledge::is_sensitive;
use crate::report::ShowReport;
use crate::report::origin::Origin;
use crate::run::Act;

pub fn show(report: &ShowReport) -> String {
    let (inventory, sensitive) = (&report.inventory, report.sensitive());
    let surface = inventory.touched.surface.by_seriousness().into_iter().map(|touch| {
        if touch.is_sensitive() {
            Row::of(Tone::Bad, "sensitive", touch)
        } else {
            Row::of(Tone::Plain, "touched", touch)
        }
    });
    let housekeeping = inventory.touched.housekeeping.iter();
    let housekeeping = housekeeping.map(|touch| Row::of(Tone::Faint, "housekeeping", touch));
    let causes_of = |row: &Row, kind| Causes::of(inventory.causes(kind, row.value));
    let table = table("Everything touched", surface.chain(housekeeping), causes_of);
    let mark = |_: Option<&str>, act: &Act| {
        is_sensitive(act.kind, &act.value).then_some((Tone::Bad, "sensitive"))
    };
    let budget = (!report.lists_all).then(|| left_beside(&table));
    let timeline =
        timeline(&[Lane { title: "Run", run: inventory.run, mark: &mark }], None, budget, None);
    let first = sensitive.iter().map(|&(touch, _)| {
        let origin = inventory.act(touch).and_then(|act| Origin::of(act, inventory.run));
        timeline.highlight("sensitive", touch, origin.as_ref())
    });
    let body = html! {
        @if !inventory.run.has_causes() { p.faint { (facts(inventory.run)) } }
        (sentences("The recording is damaged", inventory.gaps.iter().map(|gap| shown(&gap.message))))
        (listing("Sensitive", sensitive.len(), first))
        (timeline.markup)
        (table)
        (sentences("Not observed", inventory.unobserved().into_iter().map(|aspect| aspect.describe())))
    };
    let tone = if inventory.gaps.is_empty() { Tone::Plain } else { Tone::Unsure };
    page(tone, "one run", &report.counts(), &body)
}
