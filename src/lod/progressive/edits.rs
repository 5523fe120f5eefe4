//! The edits that collapses make to a mesh, packed in a word each.

use glam::Vec3;

const TAG_SHIFT: u32 = 29;

#[derive(Clone, Copy)]
pub enum Edit {
    /// Selects the vertex that the following edits apply to.
    SelectVertex(u32),
    /// The selected vertex is replaced by this one.
    MergeInto(u32),
    /// The selected vertex has lost its triangles. A geomorph moves it to this one, but keeps its
    /// attributes.
    MorphTo(u32),
    /// This corner changes from the selected vertex to its replacement.
    ReplaceCorner(u32),
    /// The selected vertex crosses a seam, so it moves instead of merging. This indexes
    /// [`Edits::shifts`].
    MoveVertex(u32),
    /// A triangle is removed from this part. The first part's removals are implicit, and not
    /// recorded.
    RemoveTriangle(u32),
}

/// The state after some number of collapses: the words of edits so far, and the triangles left.
#[derive(Clone, Copy, Debug)]
pub struct CollapseState {
    pub words: u32,
    pub triangles: u32,
}

#[derive(Debug, Default)]
pub struct Edits {
    /// The state after each number of collapses, from none to all.
    pub states: Vec<CollapseState>,
    pub words: Vec<u32>,
    /// For each move, the XOR of the bits of its two positions.
    pub shifts: Vec<[u32; 3]>,
    /// For each vertex, whether its normal is that of its face. Empty if that holds for none.
    pub is_flat_shaded: Vec<bool>,
}

impl Edit {
    pub fn word(self) -> u32 {
        let (tag, number) = match self {
            Self::SelectVertex(number) => (0, number),
            Self::MergeInto(number) => (1, number),
            Self::MorphTo(number) => (2, number),
            Self::ReplaceCorner(number) => (3, number),
            Self::MoveVertex(number) => (4, number),
            Self::RemoveTriangle(number) => (5, number),
        };
        tag << TAG_SHIFT | number
    }

    pub fn of(word: u32) -> Self {
        let number = word & ((1 << TAG_SHIFT) - 1);
        match word >> TAG_SHIFT {
            0 => Self::SelectVertex(number),
            1 => Self::MergeInto(number),
            2 => Self::MorphTo(number),
            3 => Self::ReplaceCorner(number),
            4 => Self::MoveVertex(number),
            _ => Self::RemoveTriangle(number),
        }
    }
}

impl Edits {
    /// The edits that lead from `from` collapses to `to`, which is no fewer.
    pub fn between(&self, from: usize, to: usize) -> impl Iterator<Item = Edit> {
        let [start, end] = [from, to].map(|state| self.states[state].words as usize);
        self.words[start..end].iter().copied().map(Edit::of)
    }

    pub fn bytes(&self) -> usize {
        let Self { states, words, shifts, is_flat_shaded } = self;
        size_of_val(&states[..])
            + size_of_val(&words[..])
            + size_of_val(&shifts[..])
            + is_flat_shaded.len()
    }
}

/// XORs a position's bits with `shift`, which is its own inverse.
pub fn shifted(position: Vec3, shift: [u32; 3]) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| f32::from_bits(position[axis].to_bits() ^ shift[axis])))
}
