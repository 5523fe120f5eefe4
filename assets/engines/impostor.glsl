// Samples an octahedral impostor, by blending the three views that are nearest to the eye's
// direction. Written by lodscope.
//
// All is in the impostor's space: the object's axes, with the centre of the views at the origin and
// half a view's side as the unit.

// A view's right, its up, and its direction to the eye.
mat3 impostor_axes(vec3 to_eye) {
    vec3 level = vec3(to_eye.z, 0.0, -to_eye.x);
    vec3 right = dot(level, level) > 1e-8 ? normalize(level) : vec3(1.0, 0.0, 0.0);
    return mat3(right, cross(to_eye, right), to_eye);
}

// The direction that the quad is to face. A hemisphere has no views from below.
vec3 impostor_facing(vec3 to_eye, bool upper_half) {
    vec3 unit = normalize(to_eye);
    return upper_half ? normalize(vec3(unit.x, max(unit.y, 1e-3), unit.z)) : unit;
}

vec2 fold_octahedron(vec2 p) {
    return (1.0 - abs(p.yx)) * (2.0 * step(0.0, p) - 1.0);
}

// The direction that a cell of the atlas was baked from.
vec3 direction_of_cell(vec2 cell, float views, bool upper_half) {
    vec2 square = 2.0 * cell / (views - 1.0) - 1.0;
    vec2 p = upper_half ? vec2(square.x + square.y, square.x - square.y) / 2.0 : square;
    float height = 1.0 - abs(p.x) - abs(p.y);
    vec2 across = height < 0.0 ? fold_octahedron(p) : p;
    return normalize(vec3(across.x, height, across.y));
}

vec2 cell_of_direction(vec3 to_eye, float views, bool upper_half) {
    vec2 p = to_eye.xz / dot(abs(to_eye), vec3(1.0));
    vec2 whole = to_eye.y < 0.0 ? fold_octahedron(p) : p;
    vec2 square = upper_half ? vec2(p.x + p.y, p.x - p.y) : whole;
    return (square + 1.0) / 2.0 * (views - 1.0);
}

// Interleaved gradient noise (Jimenez 2014), from 0 to 1.
float impostor_noise(vec2 pixel) {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}

// A short mean normal stands for many that disagree, as leaves do. This picks one of them.
vec3 scattered_normal(vec3 mean, vec2 pixel) {
    float height = 2.0 * impostor_noise(pixel.yx + 17.0) - 1.0;
    float turn = 6.2831853 * impostor_noise(vec2(-pixel.x, pixel.y) + 59.0);
    vec3 any_direction = vec3(sqrt(1.0 - height * height) * vec2(cos(turn), sin(turn)), height);
    return mean + max(1.0 - dot(mean, mean), 0.0) * any_direction;
}

// Finds the albedo and the normal at a point of the quad, and returns whether the pixel is covered.
// The atlas has `views` views a side, each of `side_px` pixels.
bool sample_impostor(
    sampler2D colors,
    sampler2D normals,
    float views,
    float side_px,
    bool upper_half,
    vec3 point,
    vec3 facing,
    vec2 pixel,
    out vec3 albedo,
    out vec3 normal
) {
    float texels = 0.5 * side_px * max(length(dFdx(point)), length(dFdy(point)));
    float mip = clamp(log2(texels), 0.0, log2(side_px / 4.0));
    // Samples stay half a texel inside their view, or they would bleed into the next.
    float border = 0.5 * exp2(ceil(mip)) / side_px;

    // The corners of the grid's triangle that holds this direction.
    vec2 place = cell_of_direction(facing, views, upper_half);
    vec2 first = clamp(floor(place), 0.0, max(views - 2.0, 0.0));
    vec2 within = place - first;
    vec2 middle = within.x > within.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    vec3 weights = vec3(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y));

    vec4 sum = vec4(0.0);
    normal = vec3(0.0);
    for (int corner = 0; corner < 3; corner++) {
        vec2 cell = first + (corner == 1 ? middle : vec2(float(corner / 2)));
        mat3 axes = impostor_axes(views > 1.0 ? direction_of_cell(cell, views, upper_half) : facing);
        // Each view is sampled where the line of sight crosses its own plane.
        vec3 crossing = (point - facing * dot(point, axes[2]) / dot(facing, axes[2])) * axes;
        vec2 in_view = 0.5 + vec2(0.5, -0.5) * crossing.xy;
        vec2 uv = (cell + clamp(in_view, border, 1.0 - border)) / views;
        vec4 color = textureLod(colors, uv, mip);
        float weight = max(abs(crossing.x), abs(crossing.y)) <= 1.0 ? weights[corner] * color.a : 0.0;
        sum += weight * vec4(color.rgb, 1.0);
        normal += weight * (2.0 * textureLod(normals, uv, mip).xyz - 1.0);
    }
    albedo = sum.rgb / max(sum.a, 1e-6);
    normal = scattered_normal(normal / max(sum.a, 1e-6), pixel);
    // A billboard's one view is from +Z, and its normals turn with it.
    normal = views > 1.0 ? normal : impostor_axes(facing) * normal;
    // A fixed cutoff would fatten dense leaves and lose sparse ones.
    return sum.a > impostor_noise(pixel);
}
