// An instance's state, in eight bytes, and the pieces that it is drawn as.

struct Choice {
    level: u32,
    shown: bool,
}

struct State {
    position: f32,
    presence: f32,
    choice: Choice,
    // What predictive selection has bought for it so far this frame.
    plan: Choice,
    seen: bool,
    // Whether it passed the last occlusion test, and whether it had failed the one before.
    unoccluded: bool,
    emerged: bool,
}

struct Piece {
    level: u32,
    // Its morph or, for a ghost, its opacity.
    amount: f32,
    ghost: bool,
    mask: vec2f,
    shadow_mask: vec2f,
}

fn load(slot: u32) -> State {
    let bits = states[slot].y;
    return State(
        bitcast<f32>(states[slot].x),
        // Dividing need not give exactly 1.
        select(f32(bits & 0xffffu) / 65535.0, 1.0, (bits & 0xffffu) == 0xffffu),
        Choice(extractBits(bits, 16u, 4u), bool(extractBits(bits, 20u, 1u))),
        Choice(extractBits(bits, 21u, 4u), bool(extractBits(bits, 25u, 1u))),
        bool(extractBits(bits, 26u, 1u)),
        bool(extractBits(bits, 27u, 1u)),
        bool(extractBits(bits, 28u, 1u)),
    );
}

fn store(slot: u32, state: State) {
    let choices = state.choice.level | (u32(state.choice.shown) << 4u) | (state.plan.level << 5u) | (u32(state.plan.shown) << 9u);
    let flags = u32(state.seen) | (u32(state.unoccluded) << 1u) | (u32(state.emerged) << 2u);
    states[slot] = vec2u(bitcast<u32>(state.position), u32(round(state.presence * 65535.0)) | (choices << 16u) | (flags << 26u));
}

fn settled(before: State, choice: Choice) -> State {
    return State(f32(choice.level), f32(choice.shown), choice, before.plan, true, before.unoccluded, false);
}

fn is_settled(state: State) -> bool {
    return state.position == f32(state.choice.level) && state.presence == f32(state.choice.shown);
}

fn leeway(state: State) -> f32 {
    return select(1.0, 1.0 - request.hysteresis, state.seen && state.choice.shown);
}

fn towards(now: f32, goal: f32, most: f32) -> f32 {
    return select(now + sign(goal - now) * most, goal, abs(goal - now) <= most);
}

fn advanced(before: State, choice: Choice) -> State {
    var state = settled(before, choice);
    state.position = towards(before.position, state.position, request.progress * ceil(abs(state.position - before.position)));
    state.presence = towards(before.presence, state.presence, request.progress);
    return state;
}

fn caster_position(s: Sighting, state: State) -> f32 {
    return min(state.position + f32(request.caster_offset), f32(s.coarsest));
}

// Pieces are numbered two to a view, the finer first.
fn piece_of(s: Sighting, state: State, number: u32) -> Piece {
    let casts = number >= 2u;
    let coarse = (number & 1u) != 0u;
    let position = select(state.position, caster_position(s, state), casts);
    let t = fract(position);
    let fine = s.first_level + u32(position);
    let share = select(0.0, levels[fine].morph_share, request.style == TRANSITION_MORPH);
    let whole = vec2f(0.0, state.presence);

    var piece = Piece(u32(position) + u32(coarse), 0.0, false, select(whole, vec2f(0.0), coarse), whole);
    if t == 0.0 || request.style == TRANSITION_HARD {
        return piece;
    } else if t < share {
        piece.amount = t / share;
        return piece;
    }
    let border = (t - share) / (1.0 - share) * state.presence;
    piece.amount = select(ceil(share), 0.0, coarse);
    piece.mask = select(vec2f(border, state.presence), vec2f(0.0, border), coarse);
    piece.shadow_mask = piece.mask;
    if request.style == TRANSITION_BLEND && !casts && levels[fine + 1u].impostor == 0u {
        piece.mask = whole;
        piece.ghost = coarse == (t < 0.5);
        piece.amount = select(0.0, 2.0 * min(t, 1.0 - t), piece.ghost);
    }
    return piece;
}

// A bit for each piece that it may have in these views.
fn piece_numbers(state: State, views: u32) -> u32 {
    let finer = (views & 1u) | ((views & 2u) << 1u) | ((views & 4u) << 2u) | ((views & 8u) << 3u);
    return finer * select(3u, 1u, fract(state.position) == 0.0);
}

fn is_empty(piece: Piece) -> bool {
    return piece.mask.x >= piece.mask.y;
}

fn workload_of(s: Sighting, piece: Piece, number: u32, shading: f32) -> Workload {
    let pixels = select(0.0, s.covered_px, number < 2u);
    let spared = vec2f(vec2f(shading) >= vec2f(1.0, 2.0)) * pixels;
    return Workload(1.0, f32(levels[s.first_level + piece.level].triangles), pixels, spared);
}

fn workload_in(s: Sighting, state: State, views: u32, shading: f32) -> Workload {
    var sum: Workload;
    for (var rest = piece_numbers(state, views); rest != 0u; rest &= rest - 1u) {
        let piece = piece_of(s, state, firstTrailingBit(rest));
        if !is_empty(piece) {
            sum = plus(sum, workload_of(s, piece, firstTrailingBit(rest), shading));
        }
    }
    return sum;
}
