//! Writes results so that a failure leaves every earlier file as it was.

use std::io::{self, Write};

use camino::Utf8Path;

use super::{console, spinner};
use crate::command::output::staged::Staged;
use crate::command::output::{Target, open_stream, unwritable};
use crate::diagnostic::Problems;
use crate::report::{Rendered, text};

pub type Output<'a> = (Target, Rendered<'a>);

pub fn file(path: &Utf8Path, content: impl Into<Vec<u8>>) -> Output<'static> {
    (Target::new(path), Rendered::verbatim(content))
}

/// Returns text for people as an output to stdout.
pub fn report(text: String) -> Output<'static> {
    (Target::Stdout, Rendered::Painted(text))
}

pub fn print(text: String) -> Result<(), Problems> {
    write_all(&[report(text)])
}

/// Every file is written beside its place first, and moved there only once all else has worked.
pub fn write_all(outputs: &[Output]) -> Result<(), Problems> {
    spinner::stop();
    let mut staged = Vec::new();
    for (target, content) in outputs {
        let Some(path) = target.file() else { continue };
        let file = Staged::beside(path)?;
        write_plain(content, file.content()).map_err(|error| unwritable(path, &error))?;
        staged.push(file);
    }
    for (target, content) in outputs {
        let (name, written) = match target {
            Target::Stdout => ("stdout", write_stdout(content)),
            Target::Stream(path) => {
                (path.as_str(), open_stream(path).and_then(|stream| write_plain(content, stream)))
            }
            Target::File(_) => continue,
        };
        // A reader such as `head` may leave early. That changes nothing about the result.
        if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            return Err(unwritable(name, &error).into());
        }
    }
    Ok(staged.into_iter().try_for_each(Staged::commit)?)
}

fn write_stdout(content: &Rendered) -> io::Result<()> {
    let stdout = io::stdout().lock();
    match content {
        Rendered::Painted(report) => console::write_painted(stdout, report),
        Rendered::Verbatim(_) | Rendered::Streamed(_) => write_plain(content, stdout),
    }
}

fn write_plain(content: &Rendered, mut out: impl Write) -> io::Result<()> {
    match content {
        Rendered::Painted(report) => out.write_all(text::unpainted(report).as_bytes())?,
        Rendered::Verbatim(bytes) => out.write_all(bytes)?,
        Rendered::Streamed(document) => document.write_to(&mut out)?,
    }
    out.flush()
}
