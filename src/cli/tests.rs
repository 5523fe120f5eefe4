//! The command line as a whole, without running anything.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{command_line, examples};

#[test]
fn flag_ids_are_unique_and_every_conflict_names_a_flag() {
    command_line().debug_assert();
}

#[test]
fn every_example_parses_and_every_command_has_one() {
    for (words, _) in examples() {
        command_line().try_get_matches_from(words.split(' ')).unwrap();
    }
    for command in command_line().get_subcommands() {
        assert!(
            command.get_after_help().unwrap().to_string().contains("lodscope"),
            "{}",
            command.get_name()
        );
    }
}

#[test]
fn a_bad_number_in_any_flag_is_told_the_range() {
    let root = command_line();
    let mut errors = 0;
    for arg in root.get_subcommands().flat_map(clap::Command::get_arguments) {
        let is_text = [
            TypeId::of::<String>(),
            TypeId::of::<PathBuf>(),
            TypeId::of::<crate::settings::Environment>(),
            TypeId::of::<crate::settings::TextureLink>(),
        ]
        .iter()
        .any(|id| arg.get_value_parser().type_id() == *id);
        if !arg.get_action().takes_values() || !arg.get_possible_values().is_empty() || is_text {
            continue;
        }
        let alone =
            clap::Arg::new("value").long("value").value_parser(arg.get_value_parser().clone());
        let forms = match arg.get_value_names().unwrap()[0].as_str() {
            "WxH" => "#x#",
            name if name.ends_with("LEVEL=FILE") => "#=a",
            name if name.contains('=') => "a=#",
            _ => "#",
        };
        for number in ["0", "-1", "NaN", "inf", "1e39", "99999999999999999999"] {
            let words = ["test".into(), format!("--value={}", forms.replace('#', number))];
            match clap::Command::new("test").arg(alone.clone()).try_get_matches_from(words) {
                Ok(_) => assert!(number.len() <= 2, "{} takes {number}", arg.get_id()),
                Err(error) => {
                    assert!(
                        error.to_string().contains("number from "),
                        "{}: {error}",
                        arg.get_id()
                    );
                    errors += 1;
                }
            }
        }
    }
    assert!(errors > 1000, "{errors}");
}

fn row(arg: &clap::Arg) -> Option<String> {
    let choices: Vec<_> =
        arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    let value = match (arg.get_action().takes_values(), choices.is_empty()) {
        (false, _) => String::new(),
        (true, true) => format!(" {}", arg.get_value_names()?[0]),
        (true, false) => format!(" {}", choices.join("|")),
    };
    let mut help = arg.get_help()?.to_string();
    if let [default] = arg.get_default_values() {
        help += &format!(" [default: {}]", default.display());
    }
    let cells = [format!("`--{}{value}`", arg.get_long()?), help];
    Some(format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")))
}

fn table<'a>(args: impl Iterator<Item = &'a clap::Arg>) -> String {
    let rows: String = args.filter_map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Flag | Meaning |\n| --- | --- |\n{rows}") }
}

#[test]
fn the_page_of_flags_is_the_help() {
    let root = command_line();
    let mut page = String::from("# Flags\n\n## Commands\n");
    let is_shared = |arg: &clap::Arg| {
        arg.get_help_heading().is_some()
            && root.get_arguments().any(|shared| row(shared) == row(arg))
    };
    for command in root.get_subcommands() {
        let own = table(command.get_arguments().filter(|arg| !is_shared(arg)));
        page +=
            &format!("\n### {}\n\n{}.\n{own}", command.get_name(), command.get_about().unwrap());
    }
    page +=
        "\n## Settings\n\nThe viewer takes all of these, and each command those that bear on it.\n";
    let mut seen = BTreeSet::new();
    let headings = root.get_arguments().filter_map(clap::Arg::get_help_heading);
    for heading in headings.filter(|&heading| seen.insert(heading)) {
        let args = root.get_arguments().filter(|arg| arg.get_help_heading() == Some(heading));
        page += &format!("\n### {heading}\n{}", table(args));
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/flags.md");
    if !std::fs::read_to_string(file).is_ok_and(|old| old == page) {
        std::fs::write(file, page).unwrap();
        panic!("docs/flags.md was out of date, and has been rewritten");
    }
}
