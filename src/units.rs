//! Numbers and names as people read them.

/// Three significant digits, or all those before the point.
pub fn significant(value: f32) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{value:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// A length in a model's units, which glTF and every engine take for metres.
pub fn length(metres: f32) -> String {
    let (value, unit) = match metres.abs() {
        0.0 => (0.0, "m"),
        ..0.01 => (1000.0 * metres, "mm"),
        ..1.0 => (100.0 * metres, "cm"),
        _ => (metres, "m"),
    };
    format!("{} {unit}", significant(value))
}

pub fn percent(share: f32) -> String {
    format!("{}%", significant(100.0 * share))
}

/// A count as 950, 12.3k or 1.25M.
pub fn count(value: u64) -> String {
    match value as f32 {
        large @ 1e9.. => significant(large / 1e9) + "G",
        large @ 1e6.. => significant(large / 1e6) + "M",
        large @ 1e4.. => significant(large / 1e3) + "k",
        _ => value.to_string(),
    }
}

pub fn bytes(bytes: u64) -> String {
    match bytes as f32 / 1024.0 {
        kib @ ..1024.0 => format!("{} KiB", significant(kib)),
        kib => format!("{} MiB", significant(kib / 1024.0)),
    }
}

/// Escapes control characters, so that a name can neither break a line nor steer the terminal.
pub fn printable(text: &str) -> String {
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escaped).collect()
}

pub fn elapsed_ms(since: std::time::Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_three_digits_and_a_unit_that_suits_it() {
        assert_eq!(
            [0.0, 0.0005514, 0.05514, 1234.6].map(length),
            ["0 m", "0.551 mm", "5.51 cm", "1235 m"]
        );
        assert_eq!([percent(0.5), count(12_345), bytes(3 << 19)], ["50%", "12.3k", "1.5 MiB"]);
    }
}
