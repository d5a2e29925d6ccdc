//! Parses one file of a bundle, as a document or as a stream of records.

use std::io::Read;

use super::envelope::{Envelope, run_id_mismatch};
use super::limits::read_document;
use super::manifest::Manifest;
use super::reader::ReadFor;
use super::trace::TraceLayer;
use super::v0::{self, KernelLayer, PolicyLayer, SdkLayer, Surface, Values};
use crate::diagnostic::{Located, Problem, Problems, Source};
use crate::encoding::decode;
use crate::json::{Node, ParsedJson, Records};
use crate::run::{Correlation, Health, Lifecycle, Member};

#[derive(Default)]
pub struct Parsed {
    /// `None` if it was not parsed, or is too wrong to use.
    pub part: Option<Part>,
    pub problems: Problems,
    /// The first run id, and the first that differs from it.
    pub run_ids: Vec<Located<String>>,
}

pub enum Part {
    Manifest(Manifest),
    Health(Box<Health>),
    Surface(Surface),
    Correlation(Correlation),
    Lifecycle(Lifecycle),
    Kernel(KernelLayer),
    Policy(PolicyLayer),
    Sdk(SdkLayer),
    Trace(TraceLayer),
}

/// `size` is what the container declares, and only spares reallocation.
pub fn parse(
    label: &str,
    member: Member,
    size: u64,
    data: &mut dyn Read,
    purpose: ReadFor,
) -> Parsed {
    let envelope = Envelope::new(member, purpose);
    let mut parser = Parser { label, size, data, envelope, problems: Vec::new() };
    let part = parser.part(member);
    Parsed { part, problems: parser.problems, run_ids: parser.envelope.run_ids }
}

/// Returns what is wrong with one bundle file that stands alone.
pub fn check_artifact(
    label: &str,
    member: Member,
    data: &mut dyn Read,
    purpose: ReadFor,
) -> Problems {
    let mut parsed = parse(label, member, 0, data, purpose);
    if let [first, other] = &parsed.run_ids[..] {
        parsed.problems.push(run_id_mismatch(first, other));
    }
    parsed.problems
}

struct Parser<'a> {
    label: &'a str,
    size: u64,
    data: &'a mut dyn Read,
    envelope: Envelope<'a>,
    problems: Problems,
}

impl Parser<'_> {
    fn part(&mut self, member: Member) -> Option<Part> {
        Some(match member {
            Member::Manifest => {
                let (listed, text) = self.document(|root, _| Manifest::read_list(root))?;
                Part::Manifest(Manifest { text, listed })
            }
            Member::Surface => {
                let (values, text) = self.document(Values::read)?;
                Part::Surface(Surface::new(text, values))
            }
            Member::Health => {
                Part::Health(self.document(|root, _| v0::read_health(root))?.0.into())
            }
            Member::Correlation => {
                Part::Correlation(self.document(|root, _| v0::read_correlation(root))?.0)
            }
            Member::Events => Part::Lifecycle(self.records(|_, _| false, v0::read_lifecycle)),
            Member::Kernel => {
                let mut layer = self.lines(KernelLayer::read);
                layer.finish();
                Part::Kernel(layer)
            }
            Member::Policy => Part::Policy(self.records(|_, _| false, PolicyLayer::read)),
            Member::Trace => Part::Trace(self.lines(TraceLayer::read).finish()),
            Member::Sdk => Part::Sdk(self.records(SdkLayer::skips, SdkLayer::read)),
        })
    }

    /// Returns what `read` makes of the whole file, and the file's text.
    fn document<T>(&mut self, read: impl FnOnce(Node, &str) -> Option<T>) -> Option<(T, String)> {
        let text = read_document(self.label, self.size, &mut self.data)
            .and_then(|bytes| decode(self.label, bytes));
        let text = self.unless_failed(text)?;
        let document = self.unless_failed(ParsedJson::parse(Source::new(self.label, &text)))?;
        let value = self.envelope.open(&document).and_then(|root| read(root, &text));
        self.problems = document.into_problems();
        Some((value?, text))
    }

    /// Returns a layer of every record that it does not skip.
    fn records<L: Default>(
        &mut self,
        skips: impl Fn(&mut L, Node) -> bool,
        read: impl Fn(&mut L, Node) -> Option<()>,
    ) -> L {
        self.lines(|layer, text, envelope| {
            let record = ParsedJson::parse(text)?;
            if !skips(layer, record.root())
                && let Some(root) = envelope.open(&record)
            {
                read(layer, root);
            }
            Ok(record.into_problems())
        })
    }

    fn lines<L: Default>(
        &mut self,
        read: impl Fn(&mut L, Source, &mut Envelope) -> Result<Problems, Problem>,
    ) -> L {
        let mut layer = L::default();
        let limit = if self.envelope.is_inspecting() { 1000 } else { 10 };
        self.problems = Records::each_text(self.label, &mut self.data, limit, |text: Source| {
            read(&mut layer, text, &mut self.envelope)
        });
        layer
    }

    fn unless_failed<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }
}
