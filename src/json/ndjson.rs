//! Streams the records of an NDJSON file, holding one at a time.

use std::io::{BufRead, BufReader, Read};

use super::ParsedJson;
use super::locate::opened_brackets;
use crate::diagnostic::{Code, Problem, Problems, Source, problem};
use crate::encoding::{decode_line, decode_stream};

const MAX_LINE: usize = 1 << 20;
const BUFFER: usize = 1 << 16;

pub trait Visit: FnMut(Source) -> Result<Problems, Problem> {}
impl<F: FnMut(Source) -> Result<Problems, Problem>> Visit for F {}

pub struct Records<'r> {
    name: &'r str,
    reader: BufReader<Box<dyn Read + 'r>>,
    /// The record being read: one line, or several if it is pretty-printed.
    record: Vec<u8>,
    lines_read: usize,
}

impl<'r> Records<'r> {
    /// Hands every record to `visit`, and returns the problems found on the way. After `limit`
    /// problems it stops: a file that is wrong throughout has made its point.
    pub fn each(
        name: &'r str,
        reader: impl Read + 'r,
        limit: usize,
        mut visit: impl FnMut(&ParsedJson),
    ) -> Problems {
        Self::each_text(name, reader, limit, |record: Source| {
            let document = ParsedJson::parse(record)?;
            visit(&document);
            Ok(document.into_problems())
        })
    }

    /// Like [`each`](Self::each), for a `visit` that parses. It fails if the text is not JSON.
    pub fn each_text(
        name: &'r str,
        reader: impl Read + 'r,
        limit: usize,
        mut visit: impl Visit,
    ) -> Problems {
        let reader = BufReader::with_capacity(BUFFER, Box::new(decode_stream(reader)) as _);
        let mut records = Self { name, reader, record: Vec::new(), lines_read: 0 };
        let mut problems = Vec::new();
        while problems.len() < limit
            && !problems
                .iter()
                .rev()
                .take(2)
                .any(|problem: &Problem| problem.code == Code::MoreProblems)
        {
            match records.visit_next(&mut visit) {
                Ok(Some(found)) => problems.extend(found),
                Ok(None) => return problems,
                Err(fatal) => return [problems, vec![fatal]].concat(),
            }
        }
        let message = format!("stopped reading {name} at line {}", records.lines_read);
        problems.push(Problem::new(Code::MoreProblems, message));
        problems
    }

    /// Returns the problems of the next record, or `None` at the end of the file.
    fn visit_next(&mut self, visit: &mut impl Visit) -> Result<Option<Problems>, Problem> {
        self.record.clear();
        if !self.read_line()? {
            return Ok(None);
        }
        let first_line = self.lines_read;
        let broken = match self.visit_record(first_line, visit) {
            Ok(problems) => return Ok(Some(problems)),
            Err(problem) => problem,
        };
        // The line is either cut off, or the start of a record that was pretty-printed.
        let mut open = opened_brackets(&String::from_utf8_lossy(&self.record));
        if open <= 0 || broken.code != Code::BadJson {
            return Ok(Some(broken.into()));
        }
        while open > 0 {
            let start = self.record.len();
            if !self.read_line()? || self.record[start..].starts_with(b"{\"") {
                return Err(broken);
            }
            open += opened_brackets(&String::from_utf8_lossy(&self.record[start..]));
        }
        Ok(Some(self.visit_record(first_line, visit).unwrap_or_else(Problems::from)))
    }

    fn visit_record(&self, first_line: usize, visit: &mut impl Visit) -> Result<Problems, Problem> {
        let text = decode_line(self.name, &self.record, first_line)?;
        // Any line may have a mark, since appending to a file can write it again.
        let text = text.trim_start_matches('\u{feff}').trim_ascii_end();
        if text.is_empty() {
            return Ok(Vec::new());
        }
        visit(Source { name: self.name, text, first_line })
    }

    /// Appends a line to the record; false at the end of the file.
    fn read_line(&mut self) -> Result<bool, Problem> {
        let room = (MAX_LINE + "\r\n".len()).saturating_sub(self.record.len());
        let read = self.reader.by_ref().take(room as u64 + 1).read_until(b'\n', &mut self.record);
        let read = read.map_err(|error| Problem::unreadable(self.name, error))?;
        self.lines_read += usize::from(read > 0);
        if read > room || self.record.trim_ascii_end().len() > MAX_LINE {
            let (name, line) = (self.name, self.lines_read);
            return Err(problem!(
                LimitExceeded,
                "the record at line {line} of {name} is over the limit of 1 MiB"
            )
            .help("NDJSON holds one record a line. Check that the file kept its newlines."));
        }
        Ok(read > 0)
    }
}
