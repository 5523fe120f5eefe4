//! Which pages the pool holds. A page is there only while all its parents are, so whatever is
//! missing, the clusters that are drawn fit together.

use std::cmp::Reverse;
use std::ops::Range;

use range_alloc::RangeAllocator;

use crate::mesh::Rows;

/// In words. A larger batch would keep the first of its pages waiting.
const BATCH: u32 = 1 << 20;
const PINNED: u32 = u32::MAX;

/// Pages are numbered so that parents come after their children. Roots are never evicted.
pub struct Residency {
    pages: Vec<Page>,
    parents: Rows<u32>,
    pool: RangeAllocator<u32>,
    /// How often it has heard what is wanted.
    clock: u32,
}

#[derive(Default)]
struct Page {
    words: u32,
    /// From when it is ordered.
    place: Option<Range<u32>>,
    is_lost: bool,
    /// At least that of any child.
    need: u32,
    last_needed: u32,
}

#[derive(Default)]
pub struct Plan {
    pub evicted: Vec<u32>,
    /// Each page to load and its address, parents first.
    pub ordered: Vec<(u32, u32)>,
}

impl Residency {
    /// `pool` and `sizes` are in words.
    pub fn new(pool: u32, sizes: impl Iterator<Item = u32>, parents: Rows<u32>) -> Self {
        let pages = sizes.map(|words| Page { words, ..Page::default() }).collect();
        let mut residency = Self { pages, parents, pool: RangeAllocator::new(0..pool), clock: 0 };
        residency.want(&vec![0; residency.pages.len()]);
        residency
    }

    /// Takes in how much a frame wanted each page, where 0 is not at all.
    pub fn want(&mut self, wants: &[u32]) {
        self.clock += 1;
        self.pages.iter_mut().zip(wants).for_each(|(page, &want)| page.need = want);
        for (index, parents) in self.parents.iter().enumerate() {
            let page = &mut self.pages[index];
            page.need = if page.is_lost {
                0
            } else if parents.is_empty() {
                PINNED
            } else {
                page.need
            };
            page.last_needed = if page.need > 0 { self.clock } else { page.last_needed };
            let need = page.need;
            parents.iter().for_each(|&parent| {
                self.pages[parent as usize].need = self.pages[parent as usize].need.max(need)
            });
        }
    }

    /// Makes room for the most needed of the missing pages, at the cost of less needed ones. All
    /// that the last plan ordered must have arrived or been lost.
    pub fn plan(&mut self) -> Plan {
        let key = |&index: &u32| {
            (self.pages[index as usize].need, self.pages[index as usize].last_needed, index)
        };
        let having = |test: fn(&Page) -> bool| {
            Vec::from_iter(
                (0..self.pages.len() as u32).filter(|&index| test(&self.pages[index as usize])),
            )
        };
        let mut missing = having(|page| page.place.is_none() && page.need > 0);
        let mut held =
            if missing.is_empty() { Vec::new() } else { having(|page| page.place.is_some()) };
        // In this order, a child leaves before its parents and comes after them.
        missing.sort_unstable_by_key(|index| Reverse(key(index)));
        held.sort_unstable_by_key(|index| Reverse(key(index)));

        let (mut plan, mut words) = (Plan::default(), 0);
        for index in missing {
            let Page { words: size, need, .. } = self.pages[index as usize];
            if words > BATCH && need != PINNED {
                break;
            } else if self.parents[index as usize]
                .iter()
                .any(|&parent| self.pages[parent as usize].place.is_none())
            {
                // This very plan has evicted it.
                continue;
            }
            let place = loop {
                if let Ok(place) = self.pool.allocate_range(size) {
                    break place;
                }
                let Some(victim) = held.pop_if(|victim| self.pages[*victim as usize].need < need)
                else {
                    return plan;
                };
                self.release(victim);
                plan.evicted.push(victim);
            };
            words += size;
            plan.ordered.push((index, place.start));
            self.pages[index as usize].place = Some(place);
        }
        plan
    }

    /// Gives up a page that cannot be read, and all below it.
    pub fn lose(&mut self, page: u32) {
        for index in (0..=page).rev() {
            let is_below = self.parents[index as usize]
                .iter()
                .any(|&parent| self.pages[parent as usize].is_lost);
            if index == page || is_below {
                self.release(index);
                (self.pages[index as usize].is_lost, self.pages[index as usize].need) = (true, 0);
            }
        }
    }

    pub fn is_lost(&self, page: u32) -> bool {
        self.pages[page as usize].is_lost
    }

    fn release(&mut self, page: u32) {
        self.pages[page as usize]
            .place
            .take()
            .into_iter()
            .for_each(|place| self.pool.free_range(place));
    }

    /// The words that are taken, and all of them.
    pub fn usage(&self) -> [u32; 2] {
        let all = self.pool.initial_range().end;
        [all - self.pool.total_available(), all]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_wanted_pages_keep_their_parents_stay_apart_and_come_to_rest() {
        let (mut random, mut parents) = (fastrand::Rng::with_seed(1), Rows::default());
        (0..199).for_each(|page| parents.push([(); 2].map(|()| random.u32(page + 1..200))));
        parents.push([]);
        let sizes: Vec<_> = (0..200).map(|_| random.u32(5..60)).collect();
        let mut residency = Residency::new(1500, sizes.into_iter(), parents.clone());
        for round in 0..300 {
            let wants: Vec<_> = (0..200).map(|_| random.u32(..40).saturating_sub(32)).collect();
            let mut plans = (0..50).map(|_| {
                residency.want(&wants);
                residency.plan()
            });
            assert!(
                plans.any(|plan| plan.ordered.is_empty() && plan.evicted.is_empty()),
                "round {round}"
            );
            if round == 200 {
                residency.lose(100);
            }
            let place = |page: usize| residency.pages[page].place.clone();
            let held = (0..200).filter(|&page| place(page).is_some());
            assert!(
                held.clone().all(|page| parents[page]
                    .iter()
                    .all(|&parent| place(parent as usize).is_some()))
            );
            let mut places: Vec<_> = held.filter_map(place).collect();
            places.sort_by_key(|place| place.start);
            assert!(
                places.len() > 10
                    && places.is_sorted_by(|a, b| a.end <= b.start)
                    && places[places.len() - 1].end <= 1500
            );
        }
    }
}
