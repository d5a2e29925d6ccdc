//! A run's capability surface: five sorted sets of strings.

use std::borrow::Cow;
use std::ops::Range;

use super::{ByCategory, Category};
use crate::diagnostic::{Snippet, Source};
use crate::json::{Json, Node};
use crate::text::Word;

/// Offsets fit in 32 bits because a document is limited to 256 MiB.
type Span = Range<u32>;

/// Each category's values in code-point order, without duplicates.
///
/// The values are spans of the file that they were read from, so a million paths cost no allocation
/// and no copy.
#[derive(Debug, Clone, Default)]
pub struct Surface {
    /// The file, then any value that the file does not spell literally.
    buffer: String,
    file_len: usize,
    spans: ByCategory<Vec<Span>>,
}

fn bounds(span: &Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// Where the values stand in the file, and the values that it spells with escapes.
#[derive(Default)]
pub struct Values {
    spans: ByCategory<Vec<Span>>,
    escaped: Vec<(Category, String)>,
}

impl Values {
    /// Every list is read before any fails, so that one run reports all that are wrong.
    pub fn read(root: Node, text: &str) -> Option<Self> {
        let mut values = Self::default();
        let mut is_whole = true;
        for category in Category::all() {
            let Some(items) = root.required(category.as_str()).and_then(Node::items) else {
                is_whole = false;
                continue;
            };
            values.spans[category].reserve_exact(items.len());
            for item in items {
                if let Json::String(Cow::Borrowed(value)) = item.json {
                    let start = value.as_ptr().addr() - text.as_ptr().addr();
                    values.spans[category].push(start as u32..(start + value.len()) as u32);
                } else if let Some(value) = item.string() {
                    values.escaped.push((category, value.to_owned()));
                } else {
                    is_whole = false;
                }
            }
        }
        is_whole.then_some(values)
    }
}

impl Surface {
    #[cfg(test)]
    pub fn of(category: Category, values: &[String]) -> Self {
        let escaped = values.iter().map(|value| (category, value.clone())).collect();
        Self::new(String::new(), Values { escaped, ..Values::default() })
    }

    pub(in crate::bundle) fn new(file: String, Values { spans, escaped }: Values) -> Self {
        let mut surface = Self { file_len: file.len(), buffer: file, spans };
        for (category, value) in escaped {
            let span = surface.append(&value);
            surface.spans[category].push(span);
        }
        Category::all().for_each(|category| surface.sort(category));
        surface
    }

    pub fn values(&self, category: Category) -> impl ExactSizeIterator<Item = &str> {
        self.spans[category].iter().map(|span| &self.buffer[bounds(span)])
    }

    /// Returns each value, with its offset in the file if the file spells it without escapes.
    pub fn placed(&self, category: Category) -> impl Iterator<Item = (&str, Option<u32>)> {
        self.spans[category].iter().map(|span| {
            let is_in_file = (span.end as usize) < self.file_len;
            (&self.buffer[bounds(span)], is_in_file.then_some(span.start))
        })
    }

    pub fn into_text(mut self) -> String {
        self.buffer.truncate(self.file_len);
        self.buffer
    }

    pub fn contains(&self, category: Category, value: &str) -> bool {
        self.find(category, value).is_some()
    }

    pub fn has_prefix(&self, category: Category, prefix: &str) -> bool {
        !self.starting_with(category, prefix).is_empty()
    }

    /// Returns where the file, called `name`, has this value.
    pub fn snippet(&self, name: &str, category: Category, value: &str) -> Option<Snippet> {
        let span = self.find(category, value).filter(|span| span.end < self.file_len)?;
        Some(Source::new(name, &self.buffer).snippet(span.start - 1..span.end + 1))
    }

    /// Replaces `from` with `to` at the start of each value that has it there.
    pub fn replace_prefix(&mut self, category: Category, from: &str, to: &str) {
        // Where `to` fits over the end of `from`, no value has to move.
        let skip = from.len().checked_sub(to.len()).filter(|&skip| from.is_char_boundary(skip));
        let (block, there) = (self.starting_with(category, from), self.starting_with(category, to));
        let mut spans = std::mem::take(&mut self.spans[category]);
        for span in &mut spans[block.clone()] {
            match skip {
                Some(skip) => {
                    span.start += skip as u32;
                    let start = span.start as usize;
                    self.buffer.replace_range(start..start + to.len(), to);
                }
                None => {
                    *span = self.append(&[to, &self.buffer[bounds(span)][from.len()..]].concat())
                }
            }
        }
        self.file_len = 0;
        // The block is still in order, so it only has to move, unless other values start like it.
        let only_moves = there.is_empty() && there.start >= block.end;
        if only_moves {
            spans[block.start..there.start].rotate_left(block.len());
        }
        self.spans[category] = spans;
        if !only_moves {
            self.sort(category);
        }
    }

    /// Returns the positions of the values that start with `prefix`, or where they would be.
    fn starting_with(&self, category: Category, prefix: &str) -> Range<usize> {
        let spans = &self.spans[category];
        let start = spans.partition_point(|span| &self.buffer[bounds(span)] < prefix);
        let has_prefix = |span: &Span| self.buffer[bounds(span)].starts_with(prefix);
        start..start + spans[start..].partition_point(has_prefix)
    }

    fn find(&self, category: Category, value: &str) -> Option<Range<usize>> {
        let spans = &self.spans[category];
        let index = spans.binary_search_by(|span| self.buffer[bounds(span)].cmp(value)).ok()?;
        Some(bounds(&spans[index]))
    }

    fn append(&mut self, value: &str) -> Span {
        let start = self.buffer.len() as u32;
        self.buffer.push_str(value);
        start..self.buffer.len() as u32
    }

    fn sort(&mut self, category: Category) {
        let bytes = |span: &Span| &self.buffer.as_bytes()[bounds(span)];
        let spans = &mut self.spans[category];
        if !spans.is_sorted_by(|a, b| bytes(a) < bytes(b)) {
            // The stable sort merges runs, and most input is a few long ones.
            spans.sort_by_key(bytes);
            spans.dedup_by(|a, b| bytes(a) == bytes(b));
        }
    }
}
