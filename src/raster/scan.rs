//! Scan conversion of one triangle.

use std::ops::Range;

use glam::Vec2;

/// Calls `visit` with each row of a grid that a triangle crosses, and the columns that it covers
/// there. So a long sliver costs its length, and not its bounding box.
///
/// Spans are half-open, and an edge is always evaluated from its lower end. So of two triangles
/// that share an edge, exactly one covers a sample on it.
#[inline(always)]
pub fn for_each_span(
    [a, b, c]: [Vec2; 3],
    width: usize,
    height: usize,
    mut visit: impl FnMut(i32, Range<i32>),
) {
    let in_order = |a: Vec2, b: Vec2| std::hint::select_unpredictable(b.y < a.y, (b, a), (a, b));
    let (a, b) = in_order(a, b);
    let (b, high) = in_order(b, c);
    let (low, middle) = in_order(a, b);
    let rows = first_at_or_after(low.y, height)..first_at_or_after(high.y, height);
    if rows.is_empty() {
        return;
    }
    let edge = |from: Vec2, to: Vec2| (from, (to.x - from.x) / (to.y - from.y));
    let (long, lower, upper) = (edge(low, high), edge(low, middle), edge(middle, high));
    for y in rows {
        let crossing = |(from, slope): (Vec2, f32)| {
            first_at_or_after(from.x + slope * (y as f32 - from.y), width)
        };
        let short = std::hint::select_unpredictable((y as f32) < middle.y, lower, upper);
        let ends = (crossing(long), crossing(short));
        visit(y, ends.0.min(ends.1)..ends.0.max(ends.1));
    }
}

/// The ceiling, clamped to the grid. `f32::ceil` is a library call on baseline x86-64.
#[inline(always)]
fn first_at_or_after(coordinate: f32, size: usize) -> i32 {
    let whole = coordinate as i32;
    whole.saturating_add(i32::from((whole as f32) < coordinate)).clamp(0, size as i32)
}
