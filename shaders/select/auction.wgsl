// Choosing the most valuable lots that fit an allowance, without sorting them.
//
// Every lot bids its cost into a histogram by value. `clear` finds the bin at which the allowance
// runs out. Lots above it win, and those in it take tickets for what is left.

const BIN_SHIFT = 19u;
const NEGLIGIBLE = 0.005;

// What is on sale. The last two are things that instances have, and may have to give up.
const LOT_DETAIL = 0u;
const LOT_PRESENCE = 1u;
const LOT_TRANSITION = 2u;

struct Lot {
    // Per triangle of its cost.
    value: f32,
    cost: f32,
}

fn bin_of(value: f32) -> u32 {
    return (bitcast<u32>(min(value, 3e38)) >> BIN_SHIFT) % BINS;
}

fn bid_on(lot: Lot) {
    add_wide(FIRST_BIN + bin_of(lot.value), lot.cost);
}

fn wins(lot: Lot) -> bool {
    let bin = i32(bin_of(lot.value));
    if bin != ledger.market.margin {
        return bin > ledger.market.margin;
    }
    let limit = u32(min(ledger.market.left, 1e9));
    let cost = u32(round(min(lot.cost, 2e9)));
    if atomicLoad(&ledger.market.tickets) + cost > limit {
        return false;
    } else if atomicAdd(&ledger.market.tickets, cost) + cost > limit {
        atomicSub(&ledger.market.tickets, cost);
        return false;
    }
    return true;
}

// To sell what instances already have, `left` is minus what must be saved.
fn open_market(lot: u32, left: f32) {
    ledger.market.lot = lot;
    ledger.market.rounds = 0u;
    ledger.market.allowance = left;
    ledger.market.left = left;
    atomicStore(&ledger.market.tickets, 0u);
}

fn remaining() -> f32 {
    return ledger.market.left - f32(atomicLoad(&ledger.market.tickets));
}

// Further rounds spend what the first left over, on steps that are small enough.
fn is_open() -> bool {
    let worthwhile = ledger.market.lot == LOT_DETAIL && remaining() > NEGLIGIBLE * ledger.market.allowance;
    return ledger.market.rounds == 0u || worthwhile;
}

fn next_cap() -> f32 {
    return select(remaining(), 3e38, ledger.market.rounds == 0u);
}

const SHARES = 128u;
var<workgroup> share_costs: array<f32, SHARES>;

// Each thread takes a share of the bins, the most valuable first.
@compute @workgroup_size(SHARES)
fn clear(@builtin(local_invocation_index) thread: u32) {
    let top = BINS - 1u - thread * (BINS / SHARES);
    let held = is_open();
    let cap = next_cap();
    var allowance = remaining();
    var costs: array<f32, BINS / SHARES>;
    var share = 0.0;
    for (var i = 0u; held && i < BINS / SHARES; i++) {
        costs[i] = wide(FIRST_BIN + top - i);
        share += costs[i];
        atomicStore(&ledger.wide[FIRST_BIN + top - i][0], 0u);
        atomicStore(&ledger.wide[FIRST_BIN + top - i][1], 0u);
    }
    share_costs[thread] = share;
    workgroupBarrier();
    storageBarrier();

    var above = 0.0;
    var total = 0.0;
    for (var other = 0u; other < SHARES; other++) {
        above = select(above, total, other == thread);
        total += share_costs[other];
    }
    allowance = max(allowance + select(total, 0.0, ledger.market.lot == LOT_DETAIL), 0.0);
    // Only the thread in whose share it runs out goes on, or else the last.
    if above > allowance || (above + share <= allowance && thread < SHARES - 1u) {
        return;
    }
    ledger.market.selling = u32(held);
    if !held {
        return;
    }

    var margin = i32(top);
    for (var i = 0u; i < BINS / SHARES && above + costs[i] <= allowance; i++) {
        above += costs[i];
        margin--;
    }
    if ledger.market.rounds == 0u && ledger.market.lot != LOT_TRANSITION {
        ledger.market.price = select(3e38, bitcast<f32>(u32(margin + 1) << BIN_SHIFT), ledger.market.lot == LOT_DETAIL);
    }
    ledger.market.margin = margin;
    ledger.market.cap = cap;
    ledger.market.left = select(allowance - above, 0.0, margin < 0);
    ledger.market.rounds++;
    atomicStore(&ledger.market.tickets, 0u);
}
