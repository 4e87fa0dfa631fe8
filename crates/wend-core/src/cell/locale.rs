//! How a language or a country writes numbers and dates.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::date::Order;
use super::number::Mark;
use crate::text::{Quoted, clip};

// These lists follow the Unicode CLDR. A country is listed where it differs from its language.
const WITH_COMMA: &str = "af az be bg bs ca cs da de el es et eu fi fo fr gl hr hu hy id is it ka kk ky lb lo lt lv mk \
    nb nl nn no pl pt ro ru sk sl sq sr sv tr uk uz vi ar-dz ar-lb ar-ma ar-tn en-de en-dk en-nl en-se en-za";
const WITH_POINT: &str = "am ar bn cy en fa fil ga gu he hi ja km kn ko ml mn mr ms mt my ne pa si sw ta te th ur zh zu \
    de-ch de-li it-ch es-419 es-cu es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us";
const MONTH_FIRST: &str = "en-us en-ph es-pa es-pr fil mt";
const YEAR_FIRST: &str = "af eu fa hu ja ko lt mn ne si sv zh zu en-ca en-se en-za fr-ca";

/// A way of writing numbers and dates. It parses from a tag such as `de`, `en-GB` or `pt_BR`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locale {
    pub(super) mark: Option<Mark>,
    pub(super) order: Option<Order>,
}

impl FromStr for Locale {
    type Err = String;

    fn from_str(tag: &str) -> Result<Self, String> {
        let lower = tag.trim().to_lowercase();
        let mut parts = lower.split(['-', '_', '.']);
        let language = parts.next().unwrap_or_default();
        let country = parts.find(|part| part.len() != 4).map(|country| format!("{language}-{country}"));
        let is_in = |list: &str, name: &str| list.split(' ').any(|own| own == name);
        let names = || country.as_deref().into_iter().chain([language]);
        let marks = [(WITH_COMMA, Mark::Comma), (WITH_POINT, Mark::Point)];
        let mark = names().find_map(|name| marks.into_iter().find(|(list, _)| is_in(list, name)));
        let Some((_, mark)) = mark else {
            return Err(format!("{} is no locale that wend knows. Write one like de or en-GB", Quoted(&clip(tag, 40))));
        };
        let order = if names().any(|name| is_in(MONTH_FIRST, name)) {
            Some(Order::MonthFirst)
        } else if names().any(|name| is_in(YEAR_FIRST, name)) {
            Some(Order::YearFirst)
        } else {
            // English alone leaves the order open.
            (language != "en" || country.is_some()).then_some(Order::DayFirst)
        };
        Ok(Self { mark: Some(mark), order })
    }
}

impl Mark {
    /// The decimal mark of a page in this language. It is a point where the language is unknown.
    pub fn of_language(tag: &str) -> Self {
        tag.parse::<Locale>().ok().and_then(|locale| locale.mark).unwrap_or_default()
    }
}
