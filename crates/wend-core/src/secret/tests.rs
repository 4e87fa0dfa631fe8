use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn holding(name: &str, value: &str) -> Vault {
    let mut vault = Vault::default();
    vault.add(name, value).unwrap();
    vault
}

fn in_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

fn in_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

fn in_url(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn in_markdown(text: &str) -> String {
    text.chars().flat_map(|c| "&*_[]<>\\`".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[test]
fn a_short_secret_is_redacted_only_as_a_word() {
    let redacted = holding("pin", "1234").redact("1234, 91234, a=1234&b, %201234").into_owned();
    assert_eq!(redacted.replace("<secret>pin</secret>", "#"), "#, 91234, a=#&b, %20#");
}

#[test]
fn a_secret_is_found_in_the_encoding_of_any_page() {
    let cases = [
        ("Zürich-9x", "Z%FCrich-9x"),
        ("pü1", "p%FC1"),
        ("пароль", "%EF%E0%F0%EE%EB%FC"),
        ("パス12", "%83p%83X12"),
        ("灯12", "%26%2328783%3B12"),
    ];
    for (value, sent) in cases {
        let vault = holding("pw", value);
        let url = format!("https://other.test/in?p={sent}").parse().unwrap();
        assert_eq!(vault.carried_by(&Message { url: &url, headers: Vec::new(), body: "" }), ["pw"], "{value}");
        assert_eq!(vault.redact(url.as_str()), "https://other.test/in?p=<secret>pw</secret>");
    }
    assert!(!holding("pw", &"пароль".repeat(680)).is_empty());
}

#[test]
fn a_seed_gives_the_codes_of_the_rfc() {
    let vault = holding("a_bu_2fa_code", "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ");
    for (now, code) in [(59, "287082"), (1_111_111_109, "081804"), (20_000_000_000, "353130")] {
        assert_eq!(vault.reveal("<secret>a_bu_2fa_code</secret>", now, &[]).unwrap().unwrap().expose(), code);
        assert_eq!(vault.redact(code), "<secret>a_bu_2fa_code</secret>");
    }
}

#[test]
fn what_a_command_has_printed_stays_redacted_in_every_clone() {
    let mut vault = Vault::default();
    vault.add_command("mail", "fetch-code").unwrap();
    vault.add_command("shop_totp", "fetch-seed").unwrap();
    let clone = vault.clone();
    assert!(vault.reveal("<secret>mail</secret>", 0, &[]).is_err() && vault.add("mail", "x").is_err());
    let fetched = ["first-code", "second-code"].map(|code| vault.accept("mail", code).unwrap());
    assert_eq!(vault.reveal("<secret>mail</secret>", 0, &fetched[..1]).unwrap().unwrap().expose(), "first-code");
    assert_eq!(clone.redact("first-code, second-code"), "<secret>mail</secret>, <secret>mail</secret>");
    vault.accept("shop_totp", "otpauth://totp/Shop?secret=GEZDGNBVGY3TQOJQ").unwrap();
    assert_eq!(clone.redact("key GEZDGNBVGY3TQOJQ"), "key <secret>shop_totp</secret>");
}

fn is_carried(value: &str, address: &str, header: &str, body: &str) -> bool {
    let url = format!("https://other.example{address}").parse().unwrap();
    let message = Message { url: &url, headers: vec![("x-note", header), ("user-agent", value)], body };
    !holding("pw", value).carried_by(&message).is_empty()
}

#[test]
fn a_short_secret_inside_something_else_is_not_carried() {
    for text in ["91234", "room 1234", "1.1234", "12:1234:00", "a-1234", "1234.png", "1234,5"] {
        let json = serde_json::json!({ "1234": text }).to_string();
        assert!(!is_carried("1234", &format!("/{text}?a={text}&1234=b"), text, &json), "{text}");
    }
    assert!(is_carried("1234", "/", "", "{\"pin\":1234}") && is_carried("a&b=c", "/?p=a&b=c&d", "", ""));
}

#[test]
fn only_the_password_of_an_address_is_masked() {
    for (text, masked) in [
        ("at http://ada:p@s:s@a.test/b@c.", "at http://ada:***@a.test/b@c."),
        ("nats://u:1234@a:1,nats://:x@b", "nats://u:***@a:1,nats://:***@b"),
        ("\"http://ada:pa/s#s@a.test\" is wrong", "\"http://ada:***@a.test\" is wrong"),
        ("http://ada:cutsho…", "http://ada:***…"),
    ] {
        assert_eq!(without_passwords(text), masked);
    }
    for text in ["http://a.test:80/@ada", "http://[::1]:80/a@b", "http://ada@a.test:80/", "http://a.test:80?to=a@b…"]
    {
        assert_eq!(without_passwords(text), text);
    }
}

#[test]
fn a_password_that_is_a_word_stays_in_what_must_go_on_working() {
    let passwords = Passwords::default();
    passwords.add_from_goal("Reset the password for Ada. Her password is hunter2.");
    passwords.add(Some("pw"), "admin");
    let text = "for admin: hunter2 at https://admin.test/";
    assert_eq!(passwords.hide(text, Use::Work), "for admin: <secret>typed_password</secret> at https://admin.test/");
    let record = "for <secret>pw</secret>: <secret>typed_password</secret> at https://admin.test/";
    assert_eq!([text, record].map(|text| passwords.hide(text, Use::Record)), [record; 2]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_secret_is_redacted_in_every_encoding(middle in "([!-~é𝄞密]| [a-z]){2,10}") {
        let value = format!("Zq{middle}Kw");
        let vault = holding("pw", &value);
        let spellings = [
            value.clone(), in_url(&value), in_url(&in_url(&value)), in_url(&value).replace("%20", "+"), in_json(&value),
            in_json(&in_json(&value)), in_html(&value), in_html(&in_html(&value)), in_json(&in_html(&value)),
            in_markdown(&value), in_markdown(&in_html(&value)), value.replace('"', "\"\""), value.to_uppercase(),
        ];
        for spelling in spellings {
            let text = format!("a {spelling} b");
            let redacted = vault.redact(&text);
            prop_assert_eq!(&redacted, "a <secret>pw</secret> b", "{}", spelling);
            prop_assert_eq!(vault.redact(&redacted), redacted.clone());
        }
    }

    #[test]
    fn it_is_found_in_base64_at_any_offset(value in "[!-~]{8,24}", user in "[a-z]{0,5}") {
        let header = BASE64_STANDARD.encode(format!("{user}:{value}"));
        prop_assert_eq!(holding("pw", &value).found_in(&header), ["pw"]);
    }

    #[test]
    fn a_short_secret_is_carried_as_any_whole_value(value in "[a-z][ -~]{1,4}[!-~é]") {
        let encoded = in_url(&value);
let json = serde_json::json!({ "a": [1, { "b": value }] }).to_string();
        let part = format!("--x\r\nContent-Disposition: form-data; name=\"p\"\r\n\r\n{value}\r\n--x--\r\n");
        let in_query = [encoded.clone(), in_url(&encoded), encoded.replace("%20", "+"), in_url(&json), in_url(&BASE64_STANDARD.encode(&json))];
        for spelling in in_query {
            let form = format!("a=1&p={spelling}&b=2");
            prop_assert!(is_carried(&value, &format!("/x?{form}"), "", "") && is_carried(&value, "/", "", &form), "{}", form);
        }
        prop_assert!(is_carried(&value, &format!("/a/{encoded}/b"), "", ""), "path");
        for header in [value.clone(), format!("Bearer {value}"), format!("Basic {}", BASE64_STANDARD.encode(format!("ada:{value}")))] {
            prop_assert!(is_carried(&value, "/", &header, ""), "{}", header);
        }
        for body in [value.clone(), json, part] {
            prop_assert!(is_carried(&value, "/", "", &body), "{}", body);
        }
    }

    #[test]
    fn no_text_upsets_the_search_for_values_or_addresses(text in "([-=&%/?#:@<>\"{}é…a1 ]|\r\n|http://|--){0,40}") {
        prop_assert!(!is_carried("Zq7", "/", &text, &text));
        prop_assert!(without_passwords(&text).matches("://").count() <= text.matches("://").count());
    }

    #[test]
    fn a_cut_leaves_none_of_it(value in "[A-Z][a-z0-9]{7,20}", kept in 3..8_usize) {
        let text = format!("= {}…", &value[..kept]);
        prop_assert_eq!(holding("pw", &value).redact(&text), "= <secret>pw</secret>…");
    }

    #[test]
    fn other_text_is_left_alone(text in "\\PC{0,80}") {
        prop_assert_eq!(holding("pw", "Zq7 never said").redact(&text), text.as_str());
    }

    #[test]
    fn a_page_cannot_spell_a_placeholder(parts in prop::collection::vec("<secret>|</secret>|<\\\\/secret>|pw|<|secret>", 0..8)) {
        prop_assert!(!mentions_secret(&defused(&parts.concat())));
    }
}
