//! The controls that lead to other pages of a list.

use serde_json::{Value, json};
use wend_core::text::fold;

/// Each type with its `rel`, its arrows and its words. The ends come first, since `»|` holds `»`.
const TYPES: [(&str, &[&str], &str); 4] = [
    (
        "first",
        &["««", "<<", "|<", "⇤", "⏮"],
        "first primera primero première premier erste prima primeira eerste pierwsza первая 首页 最初 처음",
    ),
    (
        "last",
        &["»»", ">>", ">|", "⇥", "⏭"],
        "last última último dernière dernier letzte ultima laatste ostatnia последняя 末页 尾页 最後 마지막",
    ),
    (
        "next",
        &[">", "›", "»", "→", "❯", "▶"],
        "next siguiente suivant suivante weiter nächste successiva successivo próxima próximo seguinte volgende \
         następna nästa далее следующая 下一页 下一頁 次へ 다음 التالي",
    ),
    (
        "prev",
        &["<", "‹", "«", "←", "❮", "◀"],
        "prev previous anterior précédent précédente zurück vorherige precedente vorige poprzednia föregående назад \
         предыдущая 上一页 上一頁 前へ 이전 السابق",
    ),
];
/// What may stand beside such a word. With anything else, as in "Last name" or "First aid", it is no pager.
const FILLERS: &str = "go to the page pages results página page seite pagina strona страница a la à zur";

fn type_of(label: &str) -> Option<&'static str> {
    let label = fold(label);
    let words = label.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty() && !FILLERS.split(' ').any(|own| own == *word)).collect();
    let found = match words[..] {
        [] => TYPES.iter().find(|(_, arrows, _)| arrows.contains(&label.replace(' ', "").as_str())),
        [number] if number.len() <= 3 && number.bytes().all(|digit| digit.is_ascii_digit()) => {
            return Some("page_number");
        }
        [word] => TYPES.iter().find(|(.., known)| known.split(' ').any(|own| own == word)),
        _ => None,
    };
    found.map(|(kind, ..)| *kind)
}

/// The pagination buttons among the entries of `selector_map`.
pub fn buttons(records: &[Value]) -> Vec<Value> {
    let button = |record: &Value| {
        let attribute = |name: &str| record["attributes"][name].as_str().unwrap_or_default();
        let field = |key: &str| record[key].as_str().unwrap_or_default();
        if !matches!(field("role"), "link" | "button" | "listitem" | "") {
            return None;
        }
        let by_rel =
            TYPES.iter().map(|(kind, ..)| *kind).find(|kind| attribute("rel").split(' ').any(|own| own == *kind));
        let kind =
            by_rel.or_else(|| [field("name"), field("text"), attribute("title")].into_iter().find_map(type_of))?;
        let mut telling =
            ["id", "data-testid", "aria-label", "href"].into_iter().filter(|name| !attribute(name).is_empty());
        let selector = match telling.next() {
            Some("id") if is_identifier(attribute("id")) => format!("#{}", attribute("id")),
            Some(name) => format!("{}[{name}={}]", field("tag_name"), json!(attribute(name))),
            None => field("tag_name").into(),
        };
        let is_disabled =
            attribute("disabled") == "true" || attribute("class").split(' ').any(|class| class.ends_with("disabled"));
        let text = if field("text").is_empty() { field("name") } else { field("text") };
        Some(json!({
            "button_type": kind, "backend_node_id": record["backend_node_id"], "text": text, "selector": selector,
            "is_disabled": is_disabled,
        }))
    };
    records.iter().filter_map(button).collect()
}

fn is_identifier(id: &str) -> bool {
    id.starts_with(char::is_alphabetic) && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pager_is_known_by_whole_words_arrows_and_short_numbers() {
        for (label, kind) in [
            ("Next ›", "next"),
            ("Go to the previous page", "prev"),
            ("Página siguiente", "next"),
            ("下一页", "next"),
            ("»", "next"),
            ("> >", "last"),
            ("Page 12", "page_number"),
        ] {
            assert_eq!(type_of(label), Some(kind), "{label}");
        }
        for label in ["Nextcloud", "Last name", "Preview", "2031", "Page", ""] {
            assert_eq!(type_of(label), None, "{label}");
        }
    }
}
