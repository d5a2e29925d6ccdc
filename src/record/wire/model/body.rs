//! Skims the JSON in a body, and notes whether any of it was broken.

use crate::record::wire::events::{Documents, Piece};
use crate::record::wire::json::{Key, Skimmer, Token};

#[derive(Default)]
pub struct Body {
    pub documents: Documents,
    skimmer: Skimmer,
    /// The rest of this document is lost. In a stream, the next event is read again.
    is_lost: bool,
    has_gap: bool,
}

impl Body {
    pub fn feed(&mut self, bytes: &[u8], visit: &mut impl FnMut(&[Key], Token)) {
        self.documents.feed(bytes, &mut |piece| match piece {
            Piece::Json(json) => {
                self.is_lost = self.is_lost || self.skimmer.feed(json, visit).is_err();
                self.has_gap |= self.is_lost;
            }
            Piece::End => {
                self.has_gap |= !std::mem::take(&mut self.skimmer).is_between_values();
                self.is_lost = false;
            }
        });
    }

    /// Whether all the JSON so far was well formed, and has been closed.
    pub fn is_intact(&self) -> bool {
        !self.has_gap && self.skimmer.is_between_values()
    }
}
