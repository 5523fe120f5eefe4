//! Which cluster pages are resident in the pool. A page is resident only while all its parents are,
//! so whatever is missing, the clusters that are drawn fit together.

use std::cmp::Reverse;
use std::ops::Range;

use range_alloc::RangeAllocator;

use crate::mesh::Rows;

/// The most that one plan loads. A larger batch would keep the first of its pages waiting.
const MAX_BATCH_WORDS: u32 = 1 << 20;
/// The priority of a root.
const PINNED: u32 = u32::MAX;

/// Pages are numbered so that parents come after their children. Roots are never evicted.
pub struct Residency {
    pages: Vec<PageState>,
    parents: Rows<u32>,
    roots: Vec<u32>,
    /// The pages whose priority is above zero. A frame's work grows with these, and not with all.
    needed: Vec<u32>,
    pool: RangeAllocator<u32>,
    /// Counts the calls of [`Self::set_priorities`].
    frame: u32,
}

#[derive(Default)]
struct PageState {
    words: u32,
    /// Its words in the pool, which are reserved from the start of its load.
    allocation: Option<Range<u32>>,
    is_unreadable: bool,
    /// Zero if it is not needed, and never below that of any child.
    priority: u32,
    /// The last frame in which its priority was above zero.
    last_used: u32,
}

#[derive(Default)]
pub struct PagePlan {
    pub evicted: Vec<u32>,
    /// Each page to load and its address, parents first.
    pub loads: Vec<(u32, u32)>,
}

impl Residency {
    /// `pool` and `sizes` are in words.
    pub fn new(pool: u32, sizes: impl Iterator<Item = u32>, parents: Rows<u32>) -> Self {
        let pages: Vec<_> =
            sizes.map(|words| PageState { words, ..PageState::default() }).collect();
        let is_root = |&page: &u32| parents[page as usize].is_empty();
        let roots = (0..pages.len() as u32).filter(is_root).collect();
        let pool = RangeAllocator::new(0..pool);
        let mut residency = Self { pages, parents, roots, needed: Vec::new(), pool, frame: 0 };
        residency.set_priorities(&[]);
        residency
    }

    /// Takes in the pages that the last frame needed, each with a priority above zero.
    pub fn set_priorities(&mut self, requests: &[(u32, u32)]) {
        self.frame += 1;
        for page in self.needed.drain(..) {
            self.pages[page as usize].priority = 0;
        }
        let roots = self.roots.iter().map(|&root| (root, PINNED));
        let mut requests: Vec<_> = requests.iter().copied().chain(roots).collect();
        // The highest priority reaches a page first, so no page is visited twice.
        requests.sort_unstable_by_key(|&(_, priority)| priority);
        while let Some((index, priority)) = requests.pop() {
            let page = &mut self.pages[index as usize];
            if page.priority == 0 && !page.is_unreadable {
                page.priority = priority;
                page.last_used = self.frame;
                self.needed.push(index);
                requests
                    .extend(self.parents[index as usize].iter().map(|&parent| (parent, priority)));
            }
        }
    }

    /// Makes room for the missing pages of the highest priority, by evicting those of a lower one.
    /// Every load of the last plan must have finished or failed.
    pub fn plan(&mut self) -> PagePlan {
        let is_missing = |page: &PageState| page.allocation.is_none() && page.priority > 0;
        let missing = self.most_needed_first(self.needed.iter().copied(), is_missing);
        // The resident pages are listed only once the pool is full.
        let mut resident = None;
        let mut plan = PagePlan::default();
        let mut words = 0;
        for index in missing {
            let PageState { words: size, priority, .. } = self.pages[index as usize];
            if words > MAX_BATCH_WORDS && priority != PINNED {
                break;
            } else if self.parents[index as usize]
                .iter()
                .any(|&parent| self.pages[parent as usize].allocation.is_none())
            {
                // This plan has just evicted a parent of the page.
                continue;
            }
            let allocation = loop {
                if let Ok(allocation) = self.pool.allocate_range(size) {
                    break allocation;
                }
                let resident = resident.get_or_insert_with(|| {
                    self.most_needed_first(0..self.pages.len() as u32, |page| {
                        page.allocation.is_some()
                    })
                });
                let Some(victim) =
                    resident.pop_if(|victim| self.pages[*victim as usize].priority < priority)
                else {
                    return plan;
                };
                self.release(victim);
                plan.evicted.push(victim);
            };
            words += size;
            plan.loads.push((index, allocation.start));
            self.pages[index as usize].allocation = Some(allocation);
        }
        plan
    }

    /// In this order, a child is loaded after its parents, and is evicted before them.
    fn most_needed_first(
        &self,
        pages: impl Iterator<Item = u32>,
        includes: impl Fn(&PageState) -> bool,
    ) -> Vec<u32> {
        let mut pages: Vec<_> =
            pages.filter(|&index| includes(&self.pages[index as usize])).collect();
        pages.sort_unstable_by_key(|&index| {
            let page = &self.pages[index as usize];
            Reverse((page.priority, page.last_used, index))
        });
        pages
    }

    /// Gives up a page that cannot be read, and all its descendants.
    pub fn mark_unreadable(&mut self, page: u32) {
        for index in (0..=page).rev() {
            let is_below = self.parents[index as usize]
                .iter()
                .any(|&parent| self.pages[parent as usize].is_unreadable);
            if index == page || is_below {
                self.release(index);
                self.pages[index as usize].is_unreadable = true;
                self.pages[index as usize].priority = 0;
            }
        }
    }

    pub fn is_unreadable(&self, page: u32) -> bool {
        self.pages[page as usize].is_unreadable
    }

    fn release(&mut self, page: u32) {
        if let Some(allocation) = self.pages[page as usize].allocation.take() {
            self.pool.free_range(allocation);
        }
    }

    /// The pool's words that are in use, and its size.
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
        let mut random = fastrand::Rng::with_seed(1);
        let mut parents = Rows::default();
        for page in 0..199 {
            parents.push([(); 2].map(|()| random.u32(page + 1..200)));
        }
        parents.push([]);
        let sizes: Vec<_> = (0..200).map(|_| random.u32(5..60)).collect();
        let mut residency = Residency::new(1500, sizes.into_iter(), parents.clone());
        for round in 0..300 {
            let priorities = (0..200).map(|page| (page, random.u32(..40).saturating_sub(32)));
            let priorities: Vec<_> = priorities.filter(|&(_, priority)| priority > 0).collect();
            let mut plans = (0..50).map(|_| {
                residency.set_priorities(&priorities);
                residency.plan()
            });
            assert!(
                plans.any(|plan| plan.loads.is_empty() && plan.evicted.is_empty()),
                "round {round}"
            );
            if round == 200 {
                residency.mark_unreadable(100);
            }
            let allocation = |page: usize| residency.pages[page].allocation.clone();
            let resident = (0..200).filter(|&page| allocation(page).is_some());
            assert!(resident.clone().all(|page| {
                parents[page].iter().all(|&parent| allocation(parent as usize).is_some())
            }));
            let mut places: Vec<_> = resident.filter_map(allocation).collect();
            places.sort_by_key(|allocation| allocation.start);
            assert!(
                places.len() > 10
                    && places.is_sorted_by(|a, b| a.end <= b.start)
                    && places[places.len() - 1].end <= 1500
            );
        }
    }
}
