// A greedy knapsack without a sort. CPU: `select/knapsack.rs`.
//
// In each round, every candidate adds its cost to a histogram by value. `find_value_threshold`, in
// `predictive.wgsl`, finds the bin in which the budget runs out. Candidates above that bin are
// accepted, and those in it take what is left, first come first served.

#import select::counters::{BINS, FIRST_BIN, add_to_sum, counters}

// A positive float's bits, shifted by this, give 16 bins an octave.
const BIN_SHIFT = 19u;
const NEGLIGIBLE_BUDGET_SHARE = 0.005;

// What the candidates are: upgrades to finer levels, which the budget pays for;
const CANDIDATES_UPGRADES = 0u;
// or instances and their transitions, of which the least valuable are given up to meet the budget.
const CANDIDATES_INSTANCES = 1u;
const CANDIDATES_TRANSITIONS = 2u;

struct Candidate {
    // Benefit per triangle of its cost.
    value: f32,
    cost: f32,
}

fn bin_of(value: f32) -> u32 {
    return (bitcast<u32>(min(value, 3e38)) >> BIN_SHIFT) % BINS;
}

// For instances and transitions, `budget` is negative: minus the cost that must be saved.
fn start_knapsack(candidate_kind: u32, budget: f32) {
    counters.knapsack.candidate_kind = candidate_kind;
    counters.knapsack.finished_rounds = 0u;
    counters.knapsack.budget = budget;
    counters.knapsack.bin_budget = budget;
    atomicStore(&counters.knapsack.bin_spent, 0u);
}

fn add_to_histogram(candidate: Candidate) {
    add_to_sum(FIRST_BIN + bin_of(candidate.value), candidate.cost);
}

// Whether the candidate fits. One in the threshold bin spends its cost by asking.
fn try_accept(candidate: Candidate) -> bool {
    let bin = i32(bin_of(candidate.value));
    if bin != counters.knapsack.threshold_bin {
        return bin > counters.knapsack.threshold_bin;
    }
    let bin_budget = u32(min(counters.knapsack.bin_budget, 1e9));
    let cost = u32(round(min(candidate.cost, 2e9)));
    // Adding first and taking back would let many threads together wrap the sum.
    var spent = atomicLoad(&counters.knapsack.bin_spent);
    var is_accepted = false;
    while !is_accepted && spent + cost <= bin_budget {
        let exchange = atomicCompareExchangeWeak(&counters.knapsack.bin_spent, spent, spent + cost);
        is_accepted = exchange.exchanged;
        spent = exchange.old_value;
    }
    return is_accepted;
}

fn remaining_budget() -> f32 {
    return counters.knapsack.bin_budget - f32(atomicLoad(&counters.knapsack.bin_spent));
}

// Rounds after the first spend the remaining budget on upgrades that are small enough for it.
fn needs_another_round() -> bool {
    let has_budget_left = counters.knapsack.candidate_kind == CANDIDATES_UPGRADES
        && remaining_budget() > NEGLIGIBLE_BUDGET_SHARE * counters.knapsack.budget;
    return counters.knapsack.finished_rounds == 0u || has_budget_left;
}

fn max_cost_in_next_round() -> f32 {
    return select(remaining_budget(), 3e38, counters.knapsack.finished_rounds == 0u);
}
