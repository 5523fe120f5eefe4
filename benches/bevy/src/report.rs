//! The results, as Markdown.

use std::fmt;

/// One program in one mode. Times are medians.
pub struct Run {
    pub label: &'static str,
    pub adapter: String,
    pub frames: usize,
    pub frame_ms: f64,
    pub cpu_ms: f64,
    /// The triangles drawn, which show whether both programs drew the same. Bevy does not report
    /// them under GPU culling.
    pub triangles: Option<usize>,
}

pub struct Comparison {
    pub instances: u32,
    pub bevy: Vec<Run>,
    pub ours: Vec<Run>,
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { instances, bevy, ours } = self;
        writeln!(f, "{instances} instances on {}:\n", ours[0].adapter)?;
        let best = |of: fn(&Run) -> f64| bevy.iter().map(of).fold(f64::MAX, f64::min);
        let best_frame_ms = best(|run| run.frame_ms);
        let best_cpu_ms = best(|run| run.cpu_ms);
        writeln!(
            f,
            "| | Triangles | Frame, ms | CPU, ms | Frame / Bevy's best | CPU / its best |"
        )?;
        writeln!(f, "| --- | ---: | ---: | ---: | ---: | ---: |")?;
        for Run { label, frame_ms, cpu_ms, triangles, .. } in bevy.iter().chain(ours) {
            let triangles = triangles.map_or(String::new(), |count| count.to_string());
            write!(f, "| {label} | {triangles} | {frame_ms:.2} | {cpu_ms:.2} ")?;
            writeln!(f, "| {:.3} | {:.3} |", frame_ms / best_frame_ms, cpu_ms / best_cpu_ms)?;
        }
        Ok(())
    }
}
