use super::*;

fn control(role: &str, name: &str, key: &str) -> Fingerprint {
    Fingerprint {
        role: role.into(),
        name: name.into(),
        attributes: [("name".into(), key.into())].into(),
        section: "Order 7".into(),
        ..Fingerprint::default()
    }
}

fn recognised(known: &Fingerprint, number: Option<usize>, page: &[Fingerprint]) -> Option<usize> {
    let candidate = |print: &Fingerprint| Candidate { fingerprint: Some(print.clone().into()), ..Candidate::default() };
    let candidates = page.iter().map(candidate).collect();
    let lineup = CandidateSet { candidates, landmarks: Vec::new(), sections: vec!["Order 7".into(), "News".into()] };
    lineup
        .recognise(known, &Description { number: number.map(Nth::At), ..Description::named(&known.name) })
        .map(|(at, _)| at)
}

#[test]
fn a_button_may_be_reworded_but_not_given_another_meaning() {
    let becomes = |old, new| recognised(&control("button", old, "go"), None, &[control("button", new, "go")]).is_some();
    for (old, new) in [("Save", "Save changes"), ("Save", "Update order"), ("Log in", "Sign in"), ("Edit", "Modify")] {
        assert!(becomes(old, new), "{old} to {new}");
    }
    let others = ["Save draft", "Save all", "Don't save", "Delete", "Order", "Save and add another", "Save orders"];
    for new in others {
        assert!(!becomes("Save", new), "Save to {new}");
    }
    assert!(!becomes("Activate", "Deactivate") && !becomes("R-1001", "R-1002"));
}

#[test]
fn a_field_is_known_by_its_key_unless_that_is_a_position() {
    let known = control("textbox", "Due", "due");
    assert_eq!(
        recognised(&known, None, &[control("textbox", "Ref", "ref"), control("textbox", "Deadline", "due")]),
        Some(1)
    );
    assert_eq!(
        recognised(&control("textbox", "Due", "field_2"), None, &[control("textbox", "Total", "field_2")]),
        None
    );
    assert_eq!(
        recognised(
            &control("checkbox", "Send me mail", "mail"),
            None,
            &[control("checkbox", "Send me no mail", "mail")]
        ),
        None
    );
}

#[test]
fn a_namesake_elsewhere_is_never_taken() {
    let known = control("textbox", "Email", "email");
    let elsewhere = [
        Fingerprint { section: "News".into(), ..known.clone() },
        Fingerprint { area: "footer".into(), ..known.clone() },
        Fingerprint { form: Some(vec!["email".into()]), ..known.clone() },
    ];
    assert_eq!(recognised(&known, None, &elsewhere), None);
    assert_eq!(recognised(&known, None, &[&elsewhere[..], &[control("textbox", "Mail", "email")]].concat()), Some(3));
}

#[test]
fn one_with_the_name_and_another_with_the_key_is_a_doubt() {
    let page = [control("textbox", "Email", "other"), control("textbox", "Mail", "email")];
    assert_eq!(recognised(&control("textbox", "Email", "email"), None, &page), None);
}

#[test]
fn what_stood_beside_it_is_not_its_new_name() {
    let known = Fingerprint { peers: vec!["Apply".into()], ..control("button", "Save", "") };
    assert_eq!(recognised(&known, None, &[control("button", "Apply", "")]), None);
}

#[test]
fn the_learned_record_does_not_choose_among_records() {
    let row = |text: &str, key| Fingerprint { record: vec![text.into()], ..control("link", "Edit", key) };
    assert_eq!(recognised(&control("link", "Edit", "hal"), None, &[row("Hal", "hal"), row("Ida", "ida")]), None);
}

#[test]
fn a_number_holds_only_among_as_many() {
    let twin = control("button", "Save", "");
    let known = Fingerprint { among: Some(2), ..twin.clone() };
    assert_eq!(recognised(&known, Some(2), &[twin.clone(), twin.clone()]), Some(1));
    assert_eq!(recognised(&known, Some(1), std::slice::from_ref(&twin)), None);
    assert_eq!(recognised(&known, Some(2), &[twin.clone(), twin.clone(), twin]), None);
}
