use jiff::civil::Date;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// What each text of a column gives a field, or the doubt that stops the batch.
fn entered(texts: &[&str], locale: &str, takes: Takes) -> Result<Vec<String>, String> {
    let column =
        Column::of(texts.iter().copied().enumerate(), locale.parse().unwrap_or_default(), |row| format!("#{row}"));
    let enter = |text: &&str| Cell::from(*text).in_column(&column).for_field(takes).map_err(|doubt| doubt.to_string());
    texts.iter().map(enter).collect()
}

fn filtered(cell: impl Into<Cell>, filters: &str) -> Result<Cell, Unfit> {
    Filter::parse_all(filters).unwrap().iter().try_fold(cell.into(), |cell, filter| filter.apply(cell))
}

#[test]
fn a_page_is_held_to_the_number_that_the_column_means() {
    let column = Column::of([(0, "1.250"), (1, "12,5")].into_iter(), Locale::default(), |row| format!("#{row}"));
    let settled = |text: &str| Cell::from(text).in_column(&column).settled_number();
    assert_eq!(["1.250", "1,250", "12,5", "7"].map(settled), [Some("1250".into()), Some("1.2500".into()), None, None]);
    assert_eq!(Cell::from("1.250").settled_number(), None);
    let compare = |language, shown| Locale::of_page(language, "").compare(shown, "1250");
    assert_eq!([compare("en", "1.25"), compare("de", "1.250")], [Likeness::Different, Likeness::Same]);
}

#[test]
fn a_number_is_read_in_any_clear_spelling() {
    for (number, spellings) in [
        (
            "1234.50",
            &["1.234,50", "1,234.50", "1 234,50 €", "1\u{202f}234,50", "CHF 1'234.50", "$1,234.50", "+1234.50"][..],
        ),
        ("-1234.50", &["(1,234.50)", "-€1.234,50", "1.234,50-", "\u{2212}1234,50 zł", "$-1,234.50", "R$ -1.234,50"]),
        ("1234567", &["1.234.567", "1,234,567", "12,34,567", "¥1,234,567", "1234567,-", "1.234567E+06"]),
        ("0.125", &["0.125", "0,125", ".125", "$.125", "125e-3"]),
        ("50", &["Fr.50", "50 kr.", "50.", "５０円"]),
        ("12345678901234567890.1", &["12345678901234567890,1"]),
    ] {
        for text in spellings {
            assert_eq!(entered(&[text], "", Takes::Number).unwrap(), [number], "{text}");
        }
    }
    for text in ["", "n/a", "5 kg", "1.2.3", "1,23,4", "12 34", "R-12", "--5", "3-4", "1.5k", "14.03.2031", "1,234,50"]
    {
        assert_eq!(entered(&[text], "", Takes::Number).unwrap(), [text]);
    }
}

#[test]
fn a_column_settles_its_numbers() {
    assert_eq!(entered(&["1.250", "1.234,50"], "", Takes::Number).unwrap(), ["1250", "1234.50"]);
    assert_eq!(entered(&["1.250", "0.5"], "de", Takes::Number).unwrap(), ["1.250", "0.5"]);
    assert_eq!(entered(&["1.250", "7"], "de", Takes::Number).unwrap(), ["1250", "7"]);
    assert_eq!(entered(&["1.250", "7"], "de-CH", Takes::Number).unwrap(), ["1.250", "7"]);
    assert_eq!(entered(&["1,5", "2.5"], "", Takes::LocalNumber(Mark::Comma)).unwrap(), ["1,5", "2,5"]);
    for texts in [["7", "7", "1.250"], ["1,5", "2.5", "1.250"]] {
        let doubt = entered(&texts, "", Takes::Number).unwrap_err();
        assert!(
            doubt.starts_with(r#"#2 has "1.250", which could be 1.250 or 1250"#) && doubt.contains("--locale"),
            "{doubt}"
        );
        assert_eq!(entered(&texts, "", Takes::Text(Mark::Comma)).unwrap(), texts);
    }
    assert!(entered(&["5", "15 %"], "de", Takes::Number).unwrap_err().contains("| percent"));
}

#[test]
fn a_stored_number_in_a_longer_text_keeps_its_decimals() {
    let column = Column::of([(0, "12,5")].into_iter(), Locale::default(), |_| String::new());
    let negated = Cell::number("1.250").in_column(&column).within("-1.250".into());
    assert_eq!(negated.for_field(Takes::Number).unwrap(), "-1.250");
}

#[test]
fn a_date_is_read_in_any_clear_spelling() {
    for text in [
        "2031-03-04",
        "2031/3/4",
        "20310304",
        "4.3.2031",
        "04.03.31",
        "4-Mar-31",
        "04MAR2031",
        "Tuesday, March 4th, 2031",
        "Di., 4. März 2031",
        "4 de marzo de 2031",
        "4 марта 2031 г.",
        "2031年3月4日",
        "2031년 3월 4일",
        "2031. 03. 04.",
    ] {
        assert_eq!(entered(&[text], "", Takes::Date).unwrap(), ["2031-03-04"], "{text}");
    }
    for text in ["2031-03-14T14:30:00.000", "3/14/2031 2:30 PM", "14.03.2031, 14:30 Uhr"] {
        assert_eq!(entered(&[text], "", Takes::Date).unwrap(), ["2031-03-14 14:30"], "{text}");
    }
    for text in ["31.02.2031", "14:30", "3/2031", "soon", "1.2.3", "2031-03-14 25:00", "2031-03-14T14:30:00+02:00"] {
        assert_eq!(entered(&[text], "", Takes::Date).unwrap(), [text]);
    }
}

#[test]
fn a_column_settles_its_dates() {
    let first = |texts: &[&str], locale| entered(texts, locale, Takes::Date).map(|dates| dates[0].clone());
    assert_eq!(first(&["3/4/2031", "3/14/2031"], "de").unwrap(), "2031-03-04");
    assert_eq!(first(&["3/4/31", "14/3/31"], "").unwrap(), "2031-04-03");
    assert_eq!(first(&["3.4.2031", "3.14.2031"], "").unwrap(), "2031-03-04");
    assert_eq!(first(&["3/4/2031"], "en-US").unwrap(), "2031-03-04");
    assert_eq!(first(&["3/4/2031"], "en_GB.UTF-8").unwrap(), "2031-04-03");
    assert_eq!(first(&["25/03/04"], "ja").unwrap(), "2025-03-04");
    assert_eq!(first(&["4/4/2031"], "").unwrap(), "2031-04-04");
    for others in [["2031-03-14", "14 March 2031"], ["14/3/2031", "3/14/2031"]] {
        let doubt = first(&[others[0], others[1], "3/4/2031"], "en").unwrap_err();
        assert!(doubt.starts_with(r#"#2 has "3/4/2031", which could be 2031-04-03 or 2031-03-04"#), "{doubt}");
    }
}

#[test]
fn a_slip_in_a_day_makes_no_year_of_it() {
    assert_eq!(entered(&["31.04.25", "01.02.25"], "", Takes::Date).unwrap(), ["31.04.25", "2025-02-01"]);
    assert_eq!(entered(&["29.02.25", "31-Feb-25"], "de", Takes::Date).unwrap(), ["29.02.25", "31-Feb-25"]);
    assert_eq!(entered(&["99/04/25", "01/02/25"], "", Takes::Date).unwrap(), ["1999-04-25", "2001-02-25"]);
    assert_eq!(entered(&["25年3月14日"], "", Takes::Date).unwrap(), ["2025-03-14"]);
}

#[test]
fn a_filter_writes_the_text_and_keeps_the_meaning() {
    for (text, filters, expected) in [
        ("2031-03-04 09:05", r#"| date "D MMM YY, h:mm A""#, "4 Mar 31, 9:05 AM"),
        ("2031-03-04", "|date 'YYYYMMDD'", "20310304"),
        ("$1,234.50", "| number “de”", "1234,50"),
        ("7,5 %", "| percent", "7.5"),
        ("7.5%", r#"| fraction | number "fr""#, "0,075"),
        ("0", "| percent", "0"),
        (" ", r#"| date "YYYY" | default "a | b""#, "a | b"),
        ("x", r#"| default "none""#, "x"),
    ] {
        assert_eq!(filtered(text, filters).unwrap().text(), expected);
    }
    let date = filtered("4.3.2031", r#"| date "MM/DD/YY""#).unwrap();
    assert_eq!(date.for_field(Takes::Date).unwrap(), "2031-03-04");
    let number = filtered(Cell::number("1.250"), r#"| number "de""#).unwrap();
    assert_eq!(number.for_field(Takes::Number).unwrap(), "1.250");
    assert_eq!(number.for_field(Takes::LocalNumber(Mark::Point)).unwrap(), "1,250");
    assert_eq!(filtered("15", "| percent"), Err(Unfit::NoPercentage));
    assert_eq!(filtered("15%", r#"| number "de""#), Err(Unfit::Percentage));
    assert!(matches!(filtered("3/4/2031", r#"| date "YYYY""#), Err(Unfit::Ambiguous(..))));
}

#[test]
fn a_bad_filter_is_named_by_its_place() {
    for (filters, at, says) in [
        (r#"| percent | dat "YYYY""#, 12, "Did you mean: | date"),
        ("| capitalise", 2, "The filters are"),
        ("| date", 2, "needs a text"),
        ("| date DD.MM.YYYY", 2, "goes in quotes"),
        (r#"| date "dd.mm.yyyy""#, 2, r#""dd" means nothing"#),
        (r#"| date "DD.mm.YYYY""#, 2, "is the minutes"),
        (r#"| number "german""#, 2, "no locale"),
        (r#"| percent "de""#, 2, "takes no text"),
    ] {
        let bad = Filter::parse_all(filters).unwrap_err();
        assert!(bad.at == at && format!("{} {}", bad.message, bad.advice).contains(says), "{bad:?}");
    }
    assert_eq!(["Yes|No", "a|percent", "a | b"].map(split_filters), [("Yes|No", ""), ("a", "|percent"), ("a ", "| b")]);
}

#[test]
fn a_list_is_split_at_its_separators() {
    for (text, items) in [
        ("a, b; c\r\nd,,", &["a", "b", "c", "d"][..]),
        (r#""Moss, Hal", "5"" nail"; red (dark, matt)"#, &["Moss, Hal", "5\" nail", "red (dark, matt)"]),
        ("1,5; 2,5", &["1,5", "2,5"]),
        ("1,2,3", &["1", "2", "3"]),
        ("S,M,38,40", &["S", "M", "38", "40"]),
        ("1,5, 2,5", &["1,5", "2,5"]),
        (r#"["\u003csecret>pw</secret>"]"#, &["‹secret›pw</secret>"]),
        (r#"["a, b", 2]"#, &["a, b", "2"]),
        ("赤、青", &["赤", "青"]),
        (" ", &[]),
    ] {
        assert_eq!(split_list(text), items);
    }
}

#[test]
fn a_cell_survives_the_queue_and_a_plain_one_is_a_string() {
    let column = Column::of([(0, "3/4/2031"), (1, "1,5")].into_iter(), Locale::default(), |_| String::new());
    for cell in [Cell::from("a"), Cell::number("1.5"), Cell::from("3/4/2031").in_column(&column)] {
        assert_eq!(serde_json::from_value::<Cell>(serde_json::json!(cell)).unwrap(), cell);
    }
    assert_eq!(serde_json::json!(Cell::from("a")), "a");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Default::default() })]

    /// A column in one convention is read rightly or stopped, and its locale always settles it.
    #[test]
    fn no_column_of_numbers_is_misread(
        numbers in prop::collection::vec((any::<bool>(), 1..2_000_u32, 0..3_u32, "[0-9]{0,4}"), 1..4),
        (locale, group, mark) in prop::sample::select(&[("en", ",", "."), ("de", ".", ","), ("fr", " ", ","), ("en", "", ".")][..]),
        currency in prop::sample::select(&["", " €", " USD"][..]),
    ) {
        let write = |group: &str, mark: &str, currency: &str| {
            let one = |(is_negative, whole, zeros, decimals): &(bool, u32, u32, String)| {
                let digits = (u64::from(*whole) * 100_u64.pow(*zeros)).to_string();
                let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
                let (sign, mark) = (if *is_negative { "-" } else { "" }, if decimals.is_empty() { "" } else { mark });
                format!("{sign}{}{mark}{decimals}{currency}", groups.join(group))
            };
            numbers.iter().map(one).collect::<Vec<_>>()
        };
        let (texts, meant) = (write(group, mark, currency), write("", ".", ""));
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        prop_assert!(entered(&texts, "", Takes::Number).ok().is_none_or(|read| read == meant));
        prop_assert_eq!(entered(&texts, locale, Takes::Number), Ok(meant));
    }

    #[test]
    fn no_column_of_dates_is_misread(
        days in prop::collection::vec((1950..2050_i16, 1..=12_i8, 1..=28_i8), 1..4),
        (locale, pattern) in prop::sample::select(&[
            ("en-US", "M/D/YYYY"), ("en-US", "MM-DD-YY"), ("en-GB", "DD/MM/YY"), ("de", "D.M.YYYY"), ("nl", "DD-MM-YYYY"),
            ("ja", "YYYY/M/D"), ("en-US", "MMM D, YYYY"), ("en-US", "D-MMM-YY"), ("fr", "dddd D MMMM YYYY"),
        ][..]),
    ) {
        let meant: Vec<_> = days.iter().map(|&(year, month, day)| Date::constant(year, month, day).to_string()).collect();
        let texts: Vec<_> = meant.iter().map(|day| filtered(day.as_str(), &format!("| date '{pattern}'")).unwrap()).collect();
        let texts: Vec<_> = texts.iter().map(Cell::text).collect();
        prop_assert!(entered(&texts, "", Takes::Date).ok().is_none_or(|read| read == meant));
        prop_assert_eq!(entered(&texts, locale, Takes::Date), Ok(meant));
    }

    #[test]
    fn rounding_is_half_away_from_zero(thousandths in -2_000_000..2_000_000_i64) {
        let cents = (thousandths.abs() + 5) / 10;
        let sign = if thousandths < 0 && cents > 0 { "-" } else { "" };
        let rounded = Decimal::from_float(thousandths as f64 / 1000.0).unwrap().rounded(2, 2);
        prop_assert_eq!(rounded.to_string(), format!("{sign}{}.{:02}", cents / 100, cents % 100));
        prop_assert_eq!(rounded.shifted(2).shifted(-2), rounded);
    }

    #[test]
    fn no_text_or_filter_panics(
        text in "([0-9]{1,4}|[-.,/: %()e€'\"年٣T;]|mar|pm){0,9}",
        filters in "\\|( |\\||\"|“|é|date|number|default|percent|fraction|de|YYYY|%|M){0,8}",
    ) {
        for takes in [Takes::Number, Takes::Date, Takes::Month] {
            prop_assert!(entered(&[&text], "", takes).is_ok_and(|read| read.len() == 1) || text.contains(|c: char| c.is_ascii_digit()));
        }
        prop_assert!(split_list(&text).iter().all(|item| !item.is_empty()));
        match Filter::parse_all(&filters) {
            Ok(parsed) => prop_assert!(!parsed.is_empty() && filtered(text, &filters).err().is_none_or(|why| !why.to_string().is_empty())),
            Err(bad) => prop_assert!(filters.is_char_boundary(bad.at)),
        }
    }
}
