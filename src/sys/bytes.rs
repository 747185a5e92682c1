//! Searches short texts for a class of bytes, for the parsers. On a word or two, a table is quicker
//! than `memchr` or a chain of comparisons.

/// A set of bytes that is built at compile time.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(members: &[u8]) -> Self {
        Self([false; 256]).and(members)
    }

    /// The ASCII letters and digits, and `others`.
    pub const fn alphanumeric_and(others: &[u8]) -> Self {
        Self::of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789").and(others)
    }

    const fn and(mut self, mut members: &[u8]) -> Self {
        while let [first, rest @ ..] = members {
            self.0[*first as usize] = true;
            members = rest;
        }
        self
    }

    /// The offset of the first byte that is in the set.
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|byte| self.0[usize::from(*byte)])
    }

    /// The length of the longest prefix whose bytes are all in the set.
    pub fn prefix_length(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|byte| !self.0[usize::from(*byte)]).unwrap_or(bytes.len())
    }
}
