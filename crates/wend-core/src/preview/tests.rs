use proptest::prelude::*;

use super::*;

const MONDAY: &str = "2031-03-03T12:00:00Z";
const FRIDAY: &str = "2031-03-07T09:00:00Z";

fn preview(address: &str, body: &str, now: &str) -> WritePreview {
    let mut typed = Typed::default();
    typed.add("2031-03-04");
    typed.add("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c");
    let withhold = |text: &str| text.replace("hunter2", "<secret>pin</secret>");
    let url = Url::parse("https://ops:pass@shop.example").unwrap().join(address).unwrap();
    WritePreview::of_request(
        "POST",
        &url,
        body,
        &Sender { typed: &typed, now: now.parse().unwrap(), withhold: &withhold },
    )
}

fn listed(preview: &WritePreview) -> Vec<String> {
    preview.fields.iter().map(|field| format!("{}={}", field.name, field.value)).collect()
}

fn differences(planned: &str, now: &str) -> Vec<String> {
    preview("/", planned, MONDAY).differences(&preview("/", now, FRIDAY)).iter().map(ToString::to_string).collect()
}

#[test]
fn each_kind_of_body_is_read_into_fields() {
    let part = |head: &str, value: &str| format!("--x\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n");
    let multipart = [
        part(r#"name="note""#, "a\r\n--b "),
        part(r#"name="empty""#, ""),
        part(r#"name="scan"; filename="a.pdf""#, "%PDF"),
        "--x--\r\n".into(),
    ];
    for (body, fields) in [
        ("a=1+%C3%A4&a=&b", &["a=1 ä", "a=", "b="][..]),
        (r#"{"a":[{"b":1.5},null],"c":"{\"d\":true}","e":[]}"#, &["a[0].b=1.5", "a[1]=null", "c.d=true", "e=[]"]),
        (&multipart.concat(), &["note=a\r\n--b ", "empty=", "scan=the file a.pdf"]),
        ("<o n='1'><ref>A</ref></o>", &["ref=A", "(markup)=<o n='1'><ref></ref></o>"]),
        ("7|0|save order", &["(body)=7|0|save order"]),
        ("", &[]),
    ] {
        assert_eq!(listed(&preview("/", body, MONDAY)), fields, "{body}");
    }
}

#[test]
fn secrets_passwords_and_tokens_are_withheld() {
    let held =
        preview("/a/hunter2?access_token=abcdefgh", "user%5Bpassword%5D=x&pin=hunter%32&csrfmiddlewaretoken=k", MONDAY);
    assert_eq!(held.address, "https://shop.example/a/<secret>pin</secret>");
    let fields = ["?access_token=•••", "user[password]=•••", "pin=<secret>pin</secret>", "csrfmiddlewaretoken=•••"];
    assert_eq!(listed(&held), fields);
}

#[test]
fn tokens_and_timestamps_may_differ() {
    for (planned, now) in [
        ("_token=a1b2c3d4&__VIEWSTATE=x&_wpnonce=1&a=1", "a=1&_token=zzzzzzzz&__VIEWSTATE=y&_wpnonce=2"),
        ("a=1", "a=1&csrf=new"),
        ("x=Zm9vYmFy0aB3xY9kLm2Qw8Rt5Uv1Nc7Hj4Gf6De0Sa", "x=Qw8Rt5Uv1Nc7Hj4Gf6De0SaZm9vYmFy0aB3xY9kLm2"),
        ("t=1930305600&u=1930305600123", "t=1930640400&u=1930640400456"),
        ("d=2031-03-03T12:00:00.1Z&e=03.03.2031&f=12:00:00", "d=2031-03-07T09:00:00.2Z&e=07.03.2031&f=09:00:00"),
    ] {
        assert_eq!(differences(planned, now), [""; 0], "{planned}");
    }
}

#[test]
fn data_may_not_differ() {
    let long = "x".repeat(MAX_VALUE_CHARS);
    let many = "a=1&".repeat(MAX_FIELDS);
    for (planned, now) in [
        ("tokens=5", "tokens=6"),
        ("due=2031-04-01", "due=2031-04-05"),
        ("phone=4930123456", "phone=4930123457"),
        ("typed=2031-03-04", "typed=2031-03-07"),
        (
            "typed=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
            "typed=0f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
        ),
        ("customer=0b9e4c1e-7a55-4b0c-9d2a-3f6c1e8d7a01", "customer=1c8f5d2f-7a55-4b0c-9d2a-3f6c1e8d7a01"),
        (&format!("a={long}1"), &format!("a={long}2")),
        (&format!("{many}b=1"), &format!("{many}b=2")),
    ] {
        assert_eq!(differences(planned, now).len(), 1, "{planned}");
    }
    let said = [r#""a" is "2", not "1""#, r#""b" is missing"#, r#""c" is new, with "3""#];
    assert_eq!(differences("a=1&b=2", "a=2&c=3"), said);
    let moved = preview("/orders", "a=1", MONDAY).differences(&preview("/invoices", "a=1", MONDAY));
    assert!(matches!(moved[..], [Difference::Destination { .. }]));
}

#[test]
fn an_id_that_changes_between_two_looks_is_a_token() {
    let write = |own: char, customer: char| {
        let id = |first: char| format!("{first}b9e4c1e-7a55-4b0c-9d2a-3f6c1e8d7a01");
        preview(&format!("/orders/{}", id(own)), &format!("customer={}", id(customer)), MONDAY)
    };
    let mut planned = write('1', 'a');
    assert!(planned.has_ids() && planned.address.ends_with("/orders/…"));
    planned.find_tokens(&write('2', 'a'));
    assert_eq!([write('3', 'a'), write('3', 'b')].map(|now| planned.differences(&now).len()), [0, 1]);
}

proptest! {
    #[test]
    fn any_body_agrees_with_itself(body in r#"(--|x|\r\n|[{}\[\]<>/"=&:,%]|\PC){0,40}"#) {
        prop_assert!(differences(&body, &body).is_empty());
    }
}
