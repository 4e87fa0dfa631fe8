//! CSV as a model writes it, made into CSV that a spreadsheet reads rightly and never runs.

use std::collections::HashSet;

use wend_core::table::defuse;

/// Rewrites CSV with correct quoting, and without blank rows and formulas.
pub fn normalized(content: &str) -> String {
    let content = content.trim_matches(['\r', '\n']);
    if content.contains('\n') || !content.contains("\\n") {
        return rewritten(content);
    }
    // A model that escapes its JSON twice sends all rows as one line.
    rewritten(&content.replace("\\r\\n", "\n").replace("\\n", "\n").replace("\\\"", "\""))
}

/// Returns `new` unchanged, to keep the layout and formulas of the user's file, unless the edit has added a formula.
pub fn edited(old: &str, new: String) -> String {
    let formulas = |text| rows(text).flatten().filter(|cell| defuse(cell) != *cell).collect::<HashSet<_>>();
    if formulas(&new).is_subset(&formulas(old)) { new } else { rewritten(&new) }
}

fn rows(text: &str) -> impl Iterator<Item = Vec<String>> {
    let records =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records();
    records.flatten().map(|record| record.iter().map(Into::into).collect())
}

fn rewritten(text: &str) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows(text).filter(|row| row.iter().any(|cell| !cell.trim().is_empty())) {
        writer.write_record(row.iter().map(|cell| defuse(cell))).expect("rows of any length, written to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_model_s_csv_is_put_right() {
        assert_eq!(
            normalized("name,size\r\n\r\nlamp,5\" tall\n,\n\"a, b\",-2"),
            "name,size\nlamp,\"5\"\" tall\"\n\"a, b\",-2\n"
        );
        assert_eq!(normalized(r#"a,b\n\"c, d\",e"#), "a,b\n\"c, d\",e\n");
        assert_eq!(normalized("path\nC:\\new"), "path\nC:\\new\n");
    }

    #[test]
    fn no_cell_runs() {
        assert_eq!(normalized("=1+1,@A1,x;=2;y,a; - b"), "'=1+1,'@A1,x;'=2;y,a; - b\n");
        assert_eq!(edited("a,=SUM(A1)\r\n", "b,=SUM(A1)\r\n".into()), "b,=SUM(A1)\r\n");
        assert_eq!(edited("a,b\n", "a,=1+1\n".into()), "a,'=1+1\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn normalizing_twice_changes_nothing(text in "[a=+@1 ,;\"\t\r\né-]{0,40}") {
            let once = normalized(&text);
            prop_assert!(rows(&once).flatten().all(|cell| defuse(&cell) == cell), "{:?}", once);
            prop_assert_eq!(normalized(&once), once);
        }
    }
}
