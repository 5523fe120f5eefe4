//! What collapses do to a mesh, a word for each edit.

use glam::Vec3;

const TAG_SHIFT: u32 = 29;

#[derive(Clone, Copy)]
pub enum Edit {
    /// The one that the next edits are about.
    Vertex(u32),
    /// It is replaced by this one.
    Becomes(u32),
    /// Its triangles are gone. A morph takes it to this one, and leaves it its own look.
    Joins(u32),
    /// This corner changes from the one to the other.
    Corner(u32),
    /// It crosses a seam, and so moves rather than merges: by this one of the shifts.
    Shifts(u32),
    /// This part, which is not the first, loses a triangle.
    Loses(u32),
}

/// The mesh after some collapses.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub words: u32,
    pub triangles: u32,
}

#[derive(Debug, Default)]
pub struct Edits {
    /// From none to all.
    pub steps: Vec<Step>,
    pub words: Vec<u32>,
    /// The bits that differ between two positions.
    pub shifts: Vec<[u32; 3]>,
    /// By vertex, if any has its face's normal.
    pub faceted: Vec<bool>,
}

impl Edit {
    pub fn word(self) -> u32 {
        let (tag, number) = match self {
            Self::Vertex(number) => (0, number),
            Self::Becomes(number) => (1, number),
            Self::Joins(number) => (2, number),
            Self::Corner(number) => (3, number),
            Self::Shifts(number) => (4, number),
            Self::Loses(number) => (5, number),
        };
        tag << TAG_SHIFT | number
    }

    pub fn of(word: u32) -> Self {
        let number = word & ((1 << TAG_SHIFT) - 1);
        match word >> TAG_SHIFT {
            0 => Self::Vertex(number),
            1 => Self::Becomes(number),
            2 => Self::Joins(number),
            3 => Self::Corner(number),
            4 => Self::Shifts(number),
            _ => Self::Loses(number),
        }
    }
}

impl Edits {
    /// Those that lead from one number of collapses to a greater.
    pub fn between(&self, from: usize, to: usize) -> impl Iterator<Item = Edit> {
        let [start, end] = [from, to].map(|step| self.steps[step].words as usize);
        self.words[start..end].iter().copied().map(Edit::of)
    }

    pub fn bytes(&self) -> usize {
        let Self { steps, words, shifts, faceted } = self;
        size_of_val(&steps[..]) + size_of_val(&words[..]) + size_of_val(&shifts[..]) + faceted.len()
    }
}

pub fn shifted(position: Vec3, shift: [u32; 3]) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| f32::from_bits(position[axis].to_bits() ^ shift[axis])))
}
