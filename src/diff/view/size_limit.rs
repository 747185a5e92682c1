//! Chooses how much of each block fits into a size limit, for the Markdown view.

use super::sections::Importance;

/// How much of a block is shown.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    Cut,
    /// One line, with the object's name and its number of differences.
    Folded,
    Full,
}

/// A block in both of its forms.
pub struct SizedBlock {
    /// The index of the block's section.
    pub section: usize,
    pub importance: Importance,
    pub folded: String,
    pub full: String,
}

impl SizedBlock {
    pub fn text(&self, extent: Extent) -> &str {
        match extent {
            Extent::Cut => "",
            Extent::Folded => &self.folded,
            Extent::Full => &self.full,
        }
    }
}

/// Returns the extent of each block, so that all of them take at most `room` bytes. A section takes
/// its size in `frames` as soon as one of its blocks is shown.
pub fn fit(blocks: &[SizedBlock], mut frames: Vec<usize>, room: usize) -> Vec<Extent> {
    if blocks.iter().map(|it| it.full.len()).chain(frames.iter().copied()).sum::<usize>() <= room {
        return vec![Extent::Full; blocks.len()];
    }
    let mut order = Vec::from_iter(0..blocks.len());
    order.sort_by_key(|index| (blocks[*index].importance, blocks[*index].full.len()));
    let (mut extents, mut used) = (vec![Extent::Cut; blocks.len()], 0);
    // Name the objects first, but leave most of the room for the details of the important ones.
    for (extent, limit) in
        [(Extent::Folded, room / 3), (Extent::Full, room), (Extent::Folded, room)]
    {
        for &index in &order {
            let block = &blocks[index];
            let size = used + frames[block.section] + block.text(extent).len()
                - block.text(extents[index]).len();
            if extents[index] < extent && size <= limit {
                (extents[index], used, frames[block.section]) = (extent, size, 0);
            }
        }
    }
    extents
}
