//! The manual and `--help` name only the models that the provider table calls current.

use crate::harness::repository;

#[test]
fn every_example_names_a_current_model() {
    let within =
        |folder: &'static str| repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = ["docs", "crates/wend-cli/src"].into_iter().flat_map(within).chain([repository().join("README.md")]);
    let mut examples = 0;
    for file in files.filter(|file| file.is_file()) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        for rest in text.split("-model ").skip(1) {
            let name = rest.split([' ', '\n', '\\', '"', '`']).next().unwrap();
            // A placeholder has no digit, and a model that the operator serves is never shut down.
            if name.contains(|c: char| c.is_ascii_digit()) && !name.starts_with("vllm:") && !name.ends_with(".gguf") {
                assert!(wend_llm::current_models().any(|(_, model)| model == name), "{}: {name}", file.display());
                examples += 1;
            }
        }
    }
    assert!(examples >= 10, "only {examples} examples were found");
}

#[test]
fn the_manual_s_table_has_each_provider_s_current_model() {
    let manual = std::fs::read_to_string(repository().join("docs/models.md")).unwrap();
    for (provider, model) in wend_llm::current_models() {
        let is_its_row =
            |line: &str| line.starts_with(&format!("| `{provider}`")) && line.contains(&format!("`{model}`"));
        assert!(manual.lines().any(is_its_row), "{provider}: {model}");
    }
}
