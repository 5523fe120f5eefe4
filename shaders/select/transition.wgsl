// An instance's state, packed into eight bytes, and the one or two levels that it is drawn as.
// CPU: `select/transition.rs`.

#import select::bindings::{levels, states}
#import select::counters::{Workload, add_workloads}
#import select::uniform::{TRANSITION_BLEND, TRANSITION_HARD, TRANSITION_MORPH, selection}
#import select::visible_instance::VisibleInstance

struct LodChoice {
    level: u32,
    shown: bool,
}

struct InstanceState {
    // 1.5 is halfway from level 1 to level 2.
    fractional_level: f32,
    // From 0 to 1, as it fades in or out at the culling size.
    visibility: f32,
    // What it is moving towards.
    choice: LodChoice,
    // Predictive selection's choice so far in this frame.
    planned: LodChoice,
    // Whether it was in a frustum in the last frame.
    was_in_view: bool,
    // Whether it passed the latest occlusion test.
    unoccluded: bool,
    // Whether it passed the latest occlusion test after failing the one before.
    disoccluded: bool,
}

// One level of one instance in one view.
struct LevelDraw {
    level: u32,
    // How far it has morphed or, if it blends, its opacity.
    amount: f32,
    blends: bool,
    // The range of dither values whose pixels it keeps.
    dither_range: vec2f,
    // The range of dither values whose shadow texels hold this level.
    shadow_dither_range: vec2f,
}

fn load_state(slot: u32) -> InstanceState {
    let bits = states[slot].y;
    return InstanceState(
        bitcast<f32>(states[slot].x),
        // A GPU's division need not give exactly 1.
        select(f32(bits & 0xffffu) / 65535.0, 1.0, (bits & 0xffffu) == 0xffffu),
        LodChoice(extractBits(bits, 16u, 4u), bool(extractBits(bits, 20u, 1u))),
        LodChoice(extractBits(bits, 21u, 4u), bool(extractBits(bits, 25u, 1u))),
        bool(extractBits(bits, 26u, 1u)),
        bool(extractBits(bits, 27u, 1u)),
        bool(extractBits(bits, 28u, 1u)),
    );
}

fn store_state(slot: u32, state: InstanceState) {
    let choices = state.choice.level | (u32(state.choice.shown) << 4u) | (state.planned.level << 5u) | (u32(state.planned.shown) << 9u);
    let flags = u32(state.was_in_view) | (u32(state.unoccluded) << 1u) | (u32(state.disoccluded) << 2u);
    states[slot] = vec2u(bitcast<u32>(state.fractional_level), u32(round(state.visibility * 65535.0)) | (choices << 16u) | (flags << 26u));
}

// The state at rest at a choice, with no transition left to run.
fn settled(previous: InstanceState, choice: LodChoice) -> InstanceState {
    return InstanceState(f32(choice.level), f32(choice.shown), choice, previous.planned, true, previous.unoccluded, false);
}

fn is_settled(state: InstanceState) -> bool {
    return state.fractional_level == f32(state.choice.level) && state.visibility == f32(state.choice.shown);
}

// The factor on the culling size: an instance that is shown stays so until it is a little smaller.
fn hysteresis_scale(state: InstanceState) -> f32 {
    return select(1.0, 1.0 - selection.hysteresis, state.was_in_view && state.choice.shown);
}

// Whether the user could see the instance change to this choice.
fn is_change_visible(previous: InstanceState, choice: LodChoice) -> bool {
    return previous.was_in_view && (previous.visibility > 0.0 || choice.shown);
}

fn move_towards(now: f32, goal: f32, max_step: f32) -> f32 {
    return select(now + sign(goal - now) * max_step, goal, abs(goal - now) <= max_step);
}

// Adopts a choice, and moves one frame's worth of the transition towards it.
fn advance_towards(previous: InstanceState, choice: LodChoice) -> InstanceState {
    var state = settled(previous, choice);
    if selection.transition_step < 0.0 || !is_change_visible(previous, choice) {
        return state;
    }
    let levels_to_go = ceil(abs(state.fractional_level - previous.fractional_level));
    state.fractional_level = move_towards(previous.fractional_level, state.fractional_level, selection.transition_step * levels_to_go);
    state.visibility = move_towards(previous.visibility, state.visibility, selection.transition_step);
    return state;
}

// The fractional level that casts the instance's shadow.
fn caster_level(visible: VisibleInstance, state: InstanceState) -> f32 {
    return min(state.fractional_level + f32(selection.caster_offset), f32(visible.coarsest_level));
}

// An instance has up to two level draws in each view. Their index is 2 × view for the finer, and
// one more for the coarser. This returns a bit for each index that may be in use.
fn level_draw_mask(state: InstanceState, view_mask: u32) -> u32 {
    let finer = (view_mask & 1u) | ((view_mask & 2u) << 1u) | ((view_mask & 4u) << 2u) | ((view_mask & 8u) << 3u);
    return finer * select(3u, 1u, fract(state.fractional_level) == 0.0);
}

fn is_shadow_draw(draw_index: u32) -> bool {
    return draw_index >= 2u;
}

fn level_draw(visible: VisibleInstance, state: InstanceState, draw_index: u32) -> LevelDraw {
    let is_coarser = (draw_index & 1u) != 0u;
    let level = select(state.fractional_level, caster_level(visible, state), is_shadow_draw(draw_index));
    let t = fract(level);
    let finer_row = visible.first_level + u32(level);
    let morph_share = select(0.0, levels[finer_row].morph_share, selection.transition_style == TRANSITION_MORPH);
    let whole = vec2f(0.0, state.visibility);

    var draw = LevelDraw(u32(level) + u32(is_coarser), 0.0, false, select(whole, vec2f(0.0), is_coarser), whole);
    if t == 0.0 || selection.transition_style == TRANSITION_HARD {
        return draw;
    } else if t < morph_share {
        draw.amount = t / morph_share;
        return draw;
    }
    let border = (t - morph_share) / (1.0 - morph_share) * state.visibility;
    // Any morph has ended by the time that the dither begins.
    draw.amount = f32(morph_share > 0.0 && !is_coarser);
    draw.dither_range = select(vec2f(border, state.visibility), vec2f(0.0, border), is_coarser);
    draw.shadow_dither_range = draw.dither_range;
    if selection.transition_style == TRANSITION_BLEND && !is_shadow_draw(draw_index) && levels[finer_row + 1u].is_impostor == 0u {
        draw.dither_range = whole;
        draw.blends = is_coarser == (t < 0.5);
        draw.amount = select(0.0, 2.0 * min(t, 1.0 - t), draw.blends);
    }
    return draw;
}

fn keeps_no_pixels(draw: LevelDraw) -> bool {
    return draw.dither_range.x >= draw.dither_range.y;
}

fn draw_workload(visible: VisibleInstance, draw: LevelDraw, draw_index: u32, shading_tier: f32) -> Workload {
    let pixels = select(visible.covered_px, 0.0, is_shadow_draw(draw_index));
    let cheap_pixels = vec2f(vec2f(shading_tier) >= vec2f(1.0, 2.0)) * pixels;
    return Workload(1.0, f32(levels[visible.first_level + draw.level].triangles), pixels, cheap_pixels);
}

// What the instance costs in these views, with any transition that it is in.
fn state_workload(visible: VisibleInstance, state: InstanceState, view_mask: u32, shading_tier: f32) -> Workload {
    var sum: Workload;
    for (var pending = level_draw_mask(state, view_mask); pending != 0u; pending &= pending - 1u) {
        let draw_index = firstTrailingBit(pending);
        let draw = level_draw(visible, state, draw_index);
        if !keeps_no_pixels(draw) {
            sum = add_workloads(sum, draw_workload(visible, draw, draw_index, shading_tier));
        }
    }
    return sum;
}
