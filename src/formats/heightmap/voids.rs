//! Filling in samples that have no data.

use std::collections::VecDeque;

use glam::{IVec2, UVec2};

/// Gives each NaN the mean of its known neighbours, from the rim of each void inwards. Returns
/// how many there were.
pub fn fill(values: &mut [f32], size: UVec2) -> usize {
    let count = values.iter().filter(|value| value.is_nan()).count();
    if count == 0 {
        return 0;
    }
    let neighbours = |index: u32| {
        let at = UVec2::new(index % size.x, index / size.x);
        let around =
            (0..9).filter_map(move |n| at.checked_add_signed(IVec2::new(n % 3, n / 3) - 1));
        around.filter(|at| at.cmplt(size).all()).map(|at| at.y * size.x + at.x)
    };
    let mut is_reached: Vec<_> = values.iter().map(|value| !value.is_nan()).collect();
    let is_on_a_rim = |&index: &u32| {
        !is_reached[index as usize] && neighbours(index).any(|near| is_reached[near as usize])
    };
    let mut front: VecDeque<_> = (0..values.len() as u32).filter(is_on_a_rim).collect();
    for &index in &front {
        is_reached[index as usize] = true;
    }
    while let Some(index) = front.pop_front() {
        let known = neighbours(index).map(|near| values[near as usize]).filter(|v| !v.is_nan());
        let (sum, known) = known.fold((0.0, 0.0), |(sum, known), value| (sum + value, known + 1.0));
        values[index as usize] = sum / known;
        let is_new = |&near: &u32| !std::mem::replace(&mut is_reached[near as usize], true);
        front.extend(neighbours(index).filter(is_new));
    }
    count
}
