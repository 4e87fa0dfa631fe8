use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::target::{Description, Ref, Target};

const EVERY_FORM: &str = r##"open https://shop.test/orders?a=1#top
back
forward
reload
click link "Details" near "{{order}}" number 2
double-click css "#a > b"
right-click "A"
hover "A"
check "A"
uncheck "A"
scroll to heading "A"
scroll up 2 in "Queue"
fill "Note" with "two\nlines \"quoted\""
select "A", "B" in "Tags"
press Control+a
drag "A" to "B"
drag "A" by -20,0.5
drag canvas number 1 along 1,2 30,40 5,6
click "Map" at 10,20 with Control+Shift
check checkbox in "Filters"
type "a b" in "Notes"
expect no css ".spinner"
upload "C:\new\a.txt" to "Attach"
download "Export" as report
screenshot "out.png"
accept dialog
accept dialog "yes"
dismiss dialog
switch to tab "Help"
close tab
expect "A"
expect no "A"
expect url "*/done"
expect "Paid" near "A-1"
expect no link "A-1"
expect "A" exists
expect "Total" near "A-1" is "5" or "Total" is not empty
expect checkbox "Gift" is not checked
expect button "Save" is disabled
wait for link "A-1" or "No results" or css ".empty" or url "/new"
fill "Item" number last with "Lamp"
select each of "{{Tags}}" in "Tags"
download link "PDF" to "invoices/{{Number}}.pdf"
download "PDF" to "a.pdf" as file
read url as link
read address of link "Next" as next
collect table as rows following "Next" with links
read "Total" as total
read page as text
collect table as rows
collect table as rows on this page
collect table "Orders" as rows following link "Next"
write: click "Unsubscribe"
if "Cookies": write: click "Reject"
do "find the cheapest one""##;

fn printed(text: &str) -> String {
    let flow = ParsedFlow::parse(text, Refs::Refused).unwrap();
    flow.lines.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

fn fault(text: &str) -> String {
    ParsedFlow::parse(text, Refs::Refused).unwrap_err()[0].to_string()
}

#[test]
fn every_form_prints_as_it_was_written() {
    assert_eq!(printed(EVERY_FORM), EVERY_FORM);
}

#[test]
fn a_flow_from_a_word_processor_reads_like_a_clean_one() {
    let saved = "\u{feff}# Orders\r\n\r\n\tFILL\u{a0}“Search” With „Zoë“  # who\r\nClick ‘Don’t save’\rpress “Enter\"";
    assert_eq!(printed(saved), "fill \"Search\" with \"Zoë\"\nclick \"Don’t save\"\npress Enter");
}

#[test]
fn a_fault_gives_its_place_and_the_nearest_form() {
    assert_eq!(
        fault("back\nfill \"Név\" wiht \"x\""),
        "2:12: expected the word \"with\", found wiht\n  fill \"Név\" wiht \"x\"\n             ^\n  \
         The form is: fill \"NAME\" with \"VALUE\""
    );
    assert!(fault("clik \"Save\"").contains("Did you mean: click"));
    assert!(fault("enter \"x\"").contains("Did you mean: fill"));
    assert!(fault("click buton \"Save\"").contains("Did you mean: button"));
    assert!(fault("click Save").contains("a name goes in quotes"));
    assert!(fault("click \"Save").starts_with("1:7: these quotes are never closed"));
    assert!(fault("press Entr").contains("Did you mean Enter?"));
    assert!(fault("click @e3").contains("only one session"));
    assert!(fault("# nothing").contains("no steps"));
}

#[test]
fn a_value_is_data() {
    let mut variables = Variables::default();
    variables.set("Base", "http://a.test/x");
    variables.set("who_is", "a&b \" {{base}}");
    let flow =
        ParsedFlow::parse("open {{base}}?q={{ Who is }}\nfill \"A\" with \"{{who_is}}\"", Refs::Refused).unwrap();
    let bound: Vec<_> = flow.lines.iter().map(|line| line.bind(&variables).unwrap().to_string()).collect();
    assert_eq!(bound, ["open http://a.test/x?q=a%26b%20%22%20%7B%7Bbase%7D%7D", r#"fill "A" with "a&b \" {{base}}""#]);
}

#[test]
fn only_what_is_not_read_first_is_an_input() {
    let flow = ParsedFlow::parse("read \"{{label}}\" as total\nexpect \"{{total}}\"", Refs::Refused).unwrap();
    let faults = flow.check_inputs(&Variables::default()).unwrap_err();
    assert_eq!(
        faults.iter().map(|f| (f.line, f.column, &*f.advice)).collect::<Vec<_>>(),
        [(1, 7, "Pass --set label=VALUE")]
    );
}

#[test]
fn values_become_placeholders_only_as_whole_words() {
    let mut variables = Variables::default();
    variables.set("who", "Hal");
    assert_eq!(variables.abstract_from("Hal and Halle", Slot::Text), "{{who}} and Halle");
}

fn given(pairs: &[(&str, &str)]) -> Variables {
    let mut variables = Variables::default();
    for (name, value) in pairs {
        variables.set(name, value);
    }
    variables
}

/// The texts of a line, once its variables are filled in.
fn bound_texts(source: &str, variables: &Variables) -> Result<Vec<String>, BindError> {
    let mut texts = Vec::new();
    let mut line = ParsedFlow::parse(source, Refs::Refused).unwrap().lines[0].bind(variables)?;
    line.edit_texts(&mut |_, text| texts.push(text.clone()));
    Ok(texts)
}

#[test]
fn a_filter_keeps_its_quotes_and_is_checked_before_the_run() {
    let variables = given(&[("due", "4.3.2031"), ("Yes|No", "Yes")]);
    for source in [
        r#"fill "A" with "{{due | date "D/M"}} {{Yes|No}}""#,
        r#"fill "A" with "{{due|date \"D/M\"}} {{x | default 'Yes'}}""#,
    ] {
        assert_eq!(bound_texts(source, &variables).unwrap(), ["A", "4/3 Yes"], "{source}");
        assert_eq!(bound_texts(&printed(source), &variables), bound_texts(source, &variables), "{source}");
    }
    let parse = |source| ParsedFlow::parse(source, Refs::Refused);
    assert_eq!(parse(r#"click "{{a | default \"b\" | dat}}""#).unwrap_err()[0].column, 30);
    assert_eq!(parse(r#"click "{{due | percent}}""#).unwrap().check_inputs(&variables).unwrap_err()[0].column, 8);
    assert!(parse("if \"A\":\n  click \"{{due | percent}} {{today}}\"").unwrap().check_inputs(&variables).is_ok());
}

#[test]
fn a_name_may_have_any_characters_and_a_backslash_makes_braces_literal() {
    let variables = given(&[("Amount ($)", "5"), ("Amount (€)", "6"), ("Größe/cm", "7"), ("#", "8"), ("Item #", "9")]);
    for (source, text) in [
        (r#"fill "A" with "{{amount($)}} {{Amount (€)}} {{Größe/cm}} {{#}}""#, "5 6 7 8"),
        (r#"fill "A" with "\{{#}} \\{{#}} \\\{{#}} {{{#}}} {{ open""#, r"{{#}} \8 \{{#}} {8} {{ open"),
        (r"open /items/{{Item #}}?q=\{{x}} # the list", "/items/9?q={{x}}"),
        (r#"upload "C:\docs\{{#}}.pdf" to "A""#, r"C:\docs\8.pdf"),
        (r#"upload "\\{{#}}\a.pdf" to "A""#, r"\\8\a.pdf"),
        (r#"upload "docs/\{{#}}.pdf" to "A""#, "docs/{{#}}.pdf"),
    ] {
        assert_eq!(bound_texts(source, &variables).unwrap().last().unwrap(), text, "{source}");
        assert_eq!(bound_texts(&printed(source), &variables), bound_texts(source, &variables), "{source}");
    }
    for name in ["Amount", "Amount (£)", "%", "", "a {{b", "user.name|upper"] {
        let flow = ParsedFlow::parse(&format!("fill \"A\" with \"{}\"", braces(name)), Refs::Refused).unwrap();
        assert_eq!(flow.check_inputs(&variables).unwrap_err()[0].message, format!("{} has no value", braces(name)));
    }
}

#[test]
fn a_plain_name_keeps_the_key_that_journals_hold() {
    for (name, key) in [("First name", "firstname"), ("order_no", "orderno"), ("E-Mail 2", "email2"), ("1-2", "12")] {
        assert_eq!(variable_key(name), key);
    }
}

#[test]
fn columns_that_differ_in_signs_are_not_confused() {
    let headers = ["Amount ($)", "Amount (€)", "Order No.", "#", "Rh+", "Tax %", ""].map(String::from);
    let names = ["Tax %".to_owned()];
    for (name, columns) in [
        ("amount (€)", &[1][..]),
        ("Amount", &[0, 1]),
        ("Amount (£)", &[]),
        ("order_no", &[2]),
        ("#", &[3]),
        ("%", &[]),
        ("Rh-", &[]),
        ("Tax", &[]),
        ("", &[]),
    ] {
        assert_eq!(columns_named(name, &names, &headers), columns, "{name}");
    }
}

#[test]
fn only_a_plain_name_may_become_a_file_name() {
    assert!(is_variable_name("../a (b)") && !is_name("../a (b)"));
    assert!(!is_variable_name("a}}b") && !is_variable_name(" "));
    assert!(fault("read page as \"../a\"").contains("expected a name"));
}

#[test]
fn nothing_is_looked_for_by_an_empty_value() {
    let variables = given(&[("a", " ")]);
    for source in [
        r#"expect "{{a}}""#,
        r#"expect no "{{a}} {{a}}""#,
        r#"expect url "*{{a}}*""#,
        r#"if "{{a}}": back"#,
        r#"click "Delete" near "{{a}}""#,
        r#"fill "{{a}}" with "x""#,
    ] {
        assert_eq!(bound_texts(source, &variables), Err(BindError::Blank("a".into())), "{source}");
        assert!(ParsedFlow::parse(source, Refs::Refused).unwrap().check_inputs(&variables).is_err(), "{source}");
    }
    let harmless = "fill \"A\" with \"{{a}}\"\nexpect \"Note: {{a}}\"\nread \"A\" as a\nexpect \"{{a}}\"";
    assert_eq!(ParsedFlow::parse(harmless, Refs::Refused).unwrap().check_inputs(&variables), Ok(()));
}

#[test]
fn a_tool_target_is_a_ref_a_description_or_a_selector() {
    assert_eq!(parse_target(" @e12 "), Ok(Target::Ref(Ref(12))));
    assert_eq!(parse_target("button \"Save\" @e3"), Ok(Target::Ref(Ref(3))));
    assert_eq!(parse_target("\"Save\""), Ok(Target::Described(Description::named("Save"))));
    for selector in ["#save", "button", "a[href=\"/x\"]", "form button.primary"] {
        assert_eq!(parse_target(selector), Ok(Target::Css(selector.into())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_printing_and_parsing(name in "[a-z]\\PC{0,12}", value in "[\\PC\n\t\"\\\\“”]{0,24}") {
        prop_assume!(!format!("{name}{value}").contains(['\u{2028}', '\u{2029}']));
        let line = Line::new(Step::fill(Target::Described(Description::named(name)), value), None);
        let flow = ParsedFlow::parse(&line.to_string(), Refs::Refused).unwrap();
        prop_assert_eq!(&flow.lines[0].instruction, &line.instruction);
    }

    #[test]
    fn learned_text_is_typed_again_as_it_was(
        parts in prop::collection::vec(r#"\{|\}|\{\{|\}\}|\\|"| |n|</|Hal|\{\{who\}\}"#, 0..10),
        name in "[a-z#(€/][^{}\\pC\\pZ]{0,6}",
    ) {
        let (text, variables) = (parts.concat(), given(&[(&name, "Hal")]));
        for template in [variables.abstract_from(&text, Slot::Text), escape(&text)] {
            let line = Line::new(Step::fill(Target::Css("a".into()), template), None);
            prop_assert_eq!(bound_texts(&line.to_string(), &variables), Ok(vec!["a".into(), text.clone()]));
        }
    }

    #[test]
    fn a_key_is_its_own_key(name in "[a-zA-Z0-9 _.#€ßÉ-]{0,8}") {
        prop_assert_eq!(variable_key(&variable_key(&name)), variable_key(&name));
    }

    #[test]
    fn a_damaged_line_is_read_or_faulted_in_place(pick in 0..34usize, cut in 0..60usize, junk in "[\"“'#:{}\\\\ é\\PC]{0,3}") {
        let mut chars: Vec<_> = EVERY_FORM.lines().nth(pick).unwrap().chars().collect();
        let at = cut % chars.len();
        chars.splice(at..=at, junk.chars());
        if let Err(faults) = ParsedFlow::parse(&chars.iter().collect::<String>(), Refs::Allowed) {
            prop_assert!(faults[0].line == 1 && faults[0].column <= chars.len() + 1 && !faults[0].advice.is_empty());
        }
    }
}
