// The vertex function of a level, which morphs into the next.

@vertex
fn vertex(start: Vertex, end: Target, instance: DrawInstance) -> Fragment {
    if !MORPHS {
        return placed(start, instance, 0.0);
    }
    let t = instance.amount_and_lift.x;
    let between = Vertex(
        mix(start.position, end.position, t),
        mix(start.normal, end.normal, t),
        mix(start.tangent, end.tangent, t),
        mix(start.uvs, end.uvs, t),
        mix(start.color, end.color, t),
    );
    return placed(between, instance, t);
}
