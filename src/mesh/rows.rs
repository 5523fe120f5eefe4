//! Lists of different lengths in one array.

use std::ops::{Index, Range};

#[derive(Clone, Debug, PartialEq)]
pub struct Rows<T> {
    /// One more than there are rows.
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Rows<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len() as u32);
    }

    /// Where a row is among the items.
    pub fn span(&self, row: usize) -> Range<u32> {
        self.starts[row]..self.starts[row + 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|row| &self[row])
    }
}

impl<T: Copy + Default> Rows<T> {
    /// Puts each item in the row that it names.
    pub fn sorted(rows: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        items.clone().for_each(|(row, _)| starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let (mut next, mut sorted) = (starts.clone(), vec![T::default(); starts[rows] as usize]);
        for (row, item) in items {
            sorted[next[row as usize] as usize] = item;
            next[row as usize] += 1;
        }
        Self { starts, items: sorted }
    }
}

impl<T> Index<usize> for Rows<T> {
    type Output = [T];

    fn index(&self, row: usize) -> &[T] {
        &self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}
