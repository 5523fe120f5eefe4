// The vertex function of clusters, which fetches a vertex from the pool by its index.

@group(2) @binding(0) var<uniform> survey: Survey;
@group(2) @binding(1) var<storage> instances: array<Placed>;
@group(2) @binding(2) var<storage> pool: array<u32>;
@group(2) @binding(3) var<storage> picks: array<Pick>;

// Three components of ten bits, and a sign.
fn direction(word: u32) -> vec4f {
    let whole = bitcast<vec4i>(vec4u(word) << vec4u(22u, 12u, 2u, 0u)) >> vec4u(22u, 22u, 22u, 30u);
    return vec4f(whole) / vec4f(511.0, 511.0, 511.0, 1.0);
}

fn fetch(first: u32, number: u32, flags: u32) -> Vertex {
    let after_uvs = 4u + 2u * (flags & 3u);
    let after_tangent = after_uvs + u32((flags & HAS_TANGENTS) != 0u);
    let at = first + number * (after_tangent + 2u * u32((flags & HAS_COLORS) != 0u));
    var v = Vertex(bitcast<vec3f>(vec3u(pool[at], pool[at + 1u], pool[at + 2u])), direction(pool[at + 3u]), vec4f(), vec4f(), vec4f(1.0));
    if MAPS != 0u && after_uvs > 4u {
        v.uvs = bitcast<vec4f>(vec4u(pool[at + 4u], pool[at + 5u], pool[at + after_uvs - 2u], pool[at + after_uvs - 1u]));
    }
    if has_map(NORMAL_MAP) && (flags & HAS_TANGENTS) != 0u {
        v.tangent = direction(pool[at + after_uvs]);
    }
    if (flags & HAS_COLORS) != 0u {
        v.color = vec4f(unpack2x16unorm(pool[at + after_tangent]), unpack2x16unorm(pool[at + after_tangent + 1u]));
    }
    return v;
}

fn any_color(seed: u32) -> vec3f {
    let bits = (seed ^ (seed >> 15u)) * 0x2c1b3c6du;
    let color = 0.15 + 0.85 * unpack4x8unorm((bits ^ (bits >> 13u)) * 0x297a2d39u).rgb;
    return color * color;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let pick = &picks[index >> CORNER_BITS];
    let flags = pick.flags;
    var number = extractBits(index, 0u, CORNER_BITS);
    var tint = frame.level_colors[(flags >> DEPTH_SHIFT) % 16u].rgb;
    // Its sphere names a cluster wherever its page has been put.
    if LOOK == LOOK_LEVEL && survey.tint == TINT_CLUSTER {
        tint = any_color(pool[pick.header] + 31u * pool[pick.header + 3u]);
    } else if LOOK == LOOK_LEVEL && survey.tint == TINT_RESIDENCY {
        tint = select(vec3f(0.1, 0.55, 0.15), vec3f(0.9, 0.05, 0.03), (flags & IS_STARVED) != 0u);
    } else if LOOK != LOOK_SHADED && survey.tint == TINT_TRIANGLE {
        // In this view an index is a corner, so that no vertex is shared.
        tint = any_color(pool[pick.header] + 7919u * (number / 3u));
        number = corner_of(pool[pick.header + pool[pick.header + BODY] + number / 3u], number % 3u);
    }
    let rows = instances[pick.instance].rows;
    let instance = DrawInstance(rows[0], rows[1], rows[2], vec4f(0.0, 1.0, 0.0, 1.0), vec2f(), vec2u());
    var out = placed(fetch(pick.vertices, number, flags), instance, 0.0);
    if LOOK == LOOK_LEVEL || LOOK == LOOK_LINES {
        out.color = vec4f(tint, out.color.a);
    }
    return out;
}
