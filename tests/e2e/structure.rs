//! The code against what `docs/architecture.md` says of it.

use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

/// The first word of each path that begins with `crate::`, or of each in a group after it.
fn imports(code: &str) -> Vec<&str> {
    let word = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let after = code.split("crate::").skip(1);
    let lists = after.map(|rest| {
        rest.strip_prefix('{').map_or(word(rest), |group| group.split('}').next().unwrap())
    });
    lists
        .flat_map(|list| list.split(','))
        .map(|path| word(path.trim()))
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn imports_run_one_way_as_the_table_of_modules_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let modules: Vec<_> =
        section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let rank = |name: &str| {
        modules
            .iter()
            .position(|module| *module == name)
            .unwrap_or_else(|| panic!("{name} is not in the table"))
    };
    let mut checked = 0;
    for file in sources(&root.join("src")) {
        let within: Vec<_> = file
            .strip_prefix(root.join("src"))
            .unwrap()
            .iter()
            .map(|part| part.to_str().unwrap().trim_end_matches(".rs"))
            .collect();
        if within.contains(&"tests") || ["lib", "main"].contains(&within[0]) {
            continue;
        }
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("mod tests {").next().unwrap();
        for import in imports(code) {
            assert!(rank(import) <= rank(within[0]), "{} imports {import}", file.display());
            checked += 1;
        }
        for (library, first) in [("wgpu::", "render"), ("egui::", "app"), ("winit::", "app")] {
            assert!(
                !code.contains(library) || rank(within[0]) >= rank(first),
                "{} uses {library}",
                file.display()
            );
        }
        let prints =
            ["println!", "io::stdout", "io::stderr"].iter().any(|call| code.contains(call));
        assert!(!prints || rank(within[0]) >= rank("app"), "{} prints", file.display());
    }
    assert!(checked > 500, "{checked}");
}
