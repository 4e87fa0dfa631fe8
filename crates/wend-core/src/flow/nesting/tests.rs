use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::flow::Variables;

const EVERY_FORM: &str = r#"if "A":
  back
else if no "B": if link "{{ref}}" exists:
  reload
else if "{{a}}" is not "b": forward
else:
  if "{{a}}" is empty: skip "none"
  else: fail "some"
repeat 3 times:
  repeat "{{n}}" times:
    repeat until no css ".more" exists:
      back
for each line in rows:
  for each tag in "{{line.Tags}}":
    fill "Tag" with "{{tag}}"
for each row in table "Invoices" following "Next":
  for each file in link in row:
    click file
  click "Edit" near "{{row.Number}}" in row number 2
  if css ".late" in row exists: hover row
collect each css ".card" as products scrolling:
  read heading as name
  visit link:
    read "SKU" as sku
collect list as posts on this page
for each product in "{{products}}":
  open {{product.sku}}"#;

fn parse(text: &str) -> ParsedFlow {
    ParsedFlow::parse(text, Refs::Refused).unwrap_or_else(|faults| panic!("{}", faults[0]))
}

fn printed(flow: &ParsedFlow) -> String {
    flow.lines.iter().map(|line| format!("{}{line}", "  ".repeat(line.depth))).collect::<Vec<_>>().join("\n")
}

fn with_files(files: &[(&str, &str)]) -> Result<ParsedFlow, Vec<Fault>> {
    let mut load =
        |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.into()).ok_or("no file".into());
    ParsedFlow::parse_file(files[0].0, files[0].1, Refs::Refused, &mut load)
}

#[test]
fn every_block_prints_as_it_was_written() {
    let flow = parse(EVERY_FORM);
    assert_eq!(printed(&flow), EVERY_FORM);
    assert_eq!(flow.inputs().into_iter().map(|(name, _)| name).collect::<Vec<_>>(), ["ref", "a", "n"]);
    assert_eq!(flow.columns(|at| flow.takes_rows(at)), ["Tags"]);
    assert_eq!(flow.results(0..flow.lines.len()), ["products", "posts"]);
}

#[test]
fn indentation_outside_a_block_means_nothing() {
    assert_eq!(
        printed(&parse("  back\nif \"A\": back\n\t  reload\n forward")),
        "back\nif \"A\": back\nreload\nforward"
    );
}

#[test]
fn each_slip_is_one_fault_with_its_place() {
    let deep: String = (0..=MAX_DEPTH).map(|depth| format!("{}if \"A\":\n", " ".repeat(depth))).collect();
    for (text, fault) in [
        ("if \"A\":\nback", "1:1: no step is indented"),
        ("if \"A\":\n    back\n  reload", "3:3: this line is not indented like"),
        ("if \"A\":\n  back\n    reload", "3:5: this line is not indented like"),
        ("if \"A\":\n  back\n\treload", "3:2: tabs and spaces are mixed"),
        ("if \"A\":\n  back\nreload\nelse: back", "4:1: this else follows no if"),
        ("if \"A\": back\nelse: back\nelse: back", "3:1: this else follows no if"),
        ("if link \"A\": back", "1:12: expected the word \"exists\""),
        ("if \"Status\" is \"Paid\": back", "1:4: this compares no variable"),
        ("repeat 3 times: back", "1:17: this line must end at its colon"),
        ("repeat many times:\n  back", "1:8: expected a whole number"),
        ("for each row in tabel \"A\":\n  click \"B\" in row", "1:17: unknown role"),
        ("for each row in table\n  click \"B\" in row", "1:22: expected a colon"),
        ("for each row in table:\n  click \"B\" in rwo", "2:16: no record of the page is called rwo"),
        ("for each row in rows:\n  click \"B\" in row", "2:16: no record of the page is called row"),
        ("for each row in rows:\n  open {{row}}", "2:8: {{row}} is a whole row"),
        ("for each row in rows:\n  open {{row.A}}\nopen {{row.A}}", "3:6: {{row.A}} is used outside its loop"),
        ("for each x in css \"a\":\n  open {{x.A}}", "2:8: {{x.A}} is no column"),
        ("for each x in rows:\n  for each x in rows:\n    back", "2:12: a loop around this one has that name"),
        ("for each x in table:\n  read \"A\" as x", "2:15: {{x}} is the record of a loop"),
        ("collect each css \"a\" as all:\n  hover link", "1:1: no line under this one reads"),
        ("include \"{{a}}.flow\"", "1:9: an included file is known before"),
        (&format!("{deep}{}back", " ".repeat(MAX_DEPTH + 1)), "17:17: blocks and includes lie more than 16 deep"),
    ] {
        let faults = ParsedFlow::parse(text, Refs::Refused).unwrap_err();
        assert!(faults.len() == 1 && faults[0].to_string().starts_with(fault), "{text}\n{faults:#?}");
    }
}

#[test]
fn an_include_starts_from_its_own_file_and_gives_its_values() {
    let flow = with_files(&[
        ("main.flow", "include \"parts/a.flow\" with user=\"{{who}}\"\nopen {{user}}"),
        ("parts/a.flow", "include \"..\\b.flow\""),
        ("b.flow", "open {{user}}/{{path}}"),
    ]);
    let flow = flow.unwrap();
    let inputs: Vec<_> = flow.inputs().into_iter().map(|(name, line)| (name, line.file)).collect();
    assert_eq!(inputs, [("who".into(), 0), ("path".into(), 2), ("user".into(), 0)]);
}

#[test]
fn a_cycle_of_includes_is_a_fault_in_the_file_that_closes_it() {
    let faults = with_files(&[("a.flow", "include \"x/b.flow\""), ("x/b.flow", "back\ninclude \"./../a.flow\"")]);
    let Fault { file, line, message, .. } = faults.unwrap_err().remove(0);
    assert_eq!((file.as_deref(), line), (Some("x/b.flow"), 2));
    assert_eq!(message, "the includes form a cycle: a.flow, x/b.flow, a.flow");
}

#[test]
fn an_empty_value_is_no_fault_where_the_flow_has_provided_for_it() {
    let mut given = Variables::default();
    given.set("a", "");
    for (text, is_valid) in [
        ("if \"{{a}}\" is not empty:\n  expect \"{{a}}\"", true),
        ("if \"{{a}}\" is empty: back\nelse: expect \"{{a}}\"", true),
        ("if \"{{a}}\" is empty: skip \"none\"\nexpect \"{{a}}\"", true),
        ("if \"{{a}}\" is empty: back\nexpect \"{{a}}\"", false),
    ] {
        assert_eq!(parse(text).check_inputs(&given).is_ok(), is_valid, "{text}");
    }
}

#[test]
fn the_lines_after_a_branch_leave_out_its_other_branches() {
    let flow = parse("if \"A\":\n  back\nelse:\n  reload\nif \"B\": forward\nelse: press a");
    assert_eq!(flow.after(1).map(|line| line.number).collect::<Vec<_>>(), [5, 6]);
}

/// Lines, each with its depth.
fn blocks() -> impl Strategy<Value = Vec<(usize, String)>> {
    let test = prop::sample::select(vec![r#""a: b""#, r#"no link "A" near "B" exists"#, r#""{{a}}" is not empty"#]);
    let step = prop::sample::select(vec!["back", r#"skip "why: not""#, r#"write: click "A""#, "collect list as all"]);
    let line = (prop::option::of(test.clone()), step)
        .prop_map(|(test, step)| vec![(0, test.map_or(step.into(), |test| format!("if {test}: {step}")))]);
    line.prop_recursive(5, 40, 3, move |inner| {
        let body = prop::collection::vec(inner, 1..4).prop_map(|parts| parts.concat());
        (0..4, test.clone(), body.clone(), body).prop_map(|(kind, test, first, second)| {
            let block = |header: String, body: Vec<(usize, String)>| {
                std::iter::once((0, header)).chain(body.into_iter().map(|(depth, line)| (depth + 1, line)))
            };
            match kind {
                0 => block(format!("if {test}:"), first).chain(block("else:".into(), second)).collect(),
                1 => block(format!("repeat until {test}:"), first).collect(),
                2 => block("repeat 2 times:".into(), first).chain(second).collect(),
                _ => block("visit link \"A\":".into(), first).collect(),
            }
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn blocks_survive_any_steady_indentation(lines in blocks(), margin in "[ \t]{0,3}", unit in " {1,4}|\t|\u{a0}", gap in "(\n *(# note:)?)?") {
        let write = |margin: &str, unit: &str, gap: &str| {
            let lines = lines.iter().map(|(depth, line)| format!("{margin}{}{line}{gap}", unit.repeat(*depth)));
            lines.collect::<Vec<_>>().join("\n")
        };
        let flow = parse(&write(&margin, &unit, &gap));
        prop_assert_eq!(printed(&flow), write("", "  ", ""));
        for (at, line) in flow.lines.iter().enumerate() {
            prop_assert_eq!(line.span, flow.lines[at + 1..].iter().take_while(|inner| inner.depth > line.depth).count());
        }
    }

    #[test]
    fn a_damaged_block_is_read_or_faulted_in_place(cut in 0..EVERY_FORM.len(), junk in "[\"“#:{} \n\té\\PC]{0,3}") {
        let text = format!("{}{junk}{}", &EVERY_FORM[..cut], &EVERY_FORM[cut + 1..]);
        for Fault { line, column, advice, .. } in ParsedFlow::parse(&text, Refs::Allowed).err().unwrap_or_default() {
            let source = text.split('\n').nth(line - 1).unwrap();
            prop_assert!(column <= source.chars().count() + 1 && !advice.is_empty());
        }
    }
}
