//! Lists of different lengths in one array, in compressed sparse row form.

use std::ops::{Index, Range};

#[derive(Clone, Debug, PartialEq)]
pub struct Rows<T> {
    /// The offset of each row in `items`, followed by the total.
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

    /// The range of a row in `items`.
    pub fn span(&self, row: usize) -> Range<u32> {
        self.starts[row]..self.starts[row + 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|row| &self[row])
    }
}

impl<T: Copy + Default> Rows<T> {
    /// Builds `rows` rows from `(row, item)` pairs, by a stable counting sort.
    pub fn sorted(rows: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        for (row, _) in items.clone() {
            starts[row as usize + 1] += 1;
        }
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut next = starts.clone();
        let mut sorted = vec![T::default(); starts[rows] as usize];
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
