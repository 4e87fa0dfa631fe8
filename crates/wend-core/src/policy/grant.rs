//! Categories of refusal, and the grants that lift them.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;
use url::Url;

use super::pattern::PathPattern;
use super::{Site, SitePattern};
use crate::text::{Quoted, nearest};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    PrivateNetwork,
    Scheme,
    Robots,
    SensitiveSite,
    Credential,
    Payment,
    SocialPost,
    Write,
    Script,
    Challenge,
    Domain,
    IpAddress,
    File,
}

impl Category {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `file` and `scheme` guard the operator's machine and not a site, and the domain lists are the operator's own
    /// word, so owning the site does not lift them.
    pub(super) fn yields_to_own_host(self) -> bool {
        !matches!(self, Self::File | Self::Scheme | Self::Domain)
    }

    pub(super) fn may_change_site(self) -> bool {
        matches!(self, Self::Write | Self::Payment | Self::SocialPost | Self::Script)
    }

    /// Whether granting this grants `other`. Signing in, paying and posting are of no use without their request.
    pub(super) fn includes(self, other: Self) -> bool {
        self == other || (other == Self::Write && matches!(self, Self::Credential | Self::Payment | Self::SocialPost))
    }
}

/// `CATEGORY`, `CATEGORY@SITE` or `write@SITE/PATH`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Grant {
    pub category: Category,
    pub site: Option<SitePattern>,
    pub(super) path: Option<PathPattern>,
}

impl Grant {
    pub fn everywhere(category: Category) -> Self {
        Self { category, site: None, path: None }
    }

    /// Whether the grant names a path, and `url` is on it.
    pub(super) fn covers_path(&self, url: &Url) -> bool {
        let is_on_site = self.site.as_ref().zip(Site::of(url)).is_some_and(|(pattern, site)| pattern.matches(&site));
        is_on_site && self.path.as_ref().is_some_and(|path| path.matches(url))
    }
}

impl Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.category)?;
        self.site.as_ref().map_or(Ok(()), |site| write!(f, "@{site}"))?;
        self.path.as_ref().map_or(Ok(()), |path| write!(f, "{path}"))
    }
}

impl From<Grant> for String {
    fn from(value: Grant) -> Self {
        value.to_string()
    }
}

impl TryFrom<String> for Grant {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, site) = text.split_once('@').map_or((text, None), |(name, site)| (name, Some(site)));
        let name = name.trim().to_lowercase().replace('_', "-");
        let names: Vec<_> = Category::ALL.iter().map(|category| category.name()).collect();
        let Some(&category) = Category::ALL.iter().find(|category| category.name() == name) else {
            let advice = nearest(&name, names.iter().copied())
                .map_or(format!("Use one of: {}", names.join(", ")), |near| format!("Did you mean {near}?"));
            return Err(format!("{} is not a category. {advice}", Quoted(&name)));
        };
        if category == Category::Scheme && site.is_some() {
            return Err("scheme takes no site, since what it refuses has none. Use: scheme".into());
        }
        let Some(place) = site.map(str::trim) else { return Ok(Self { category, site: None, path: None }) };
        let host_at = place.find("://").map_or(0, |at| at + 3);
        let (site, path) = place.split_at(place[host_at..].find('/').map_or(place.len(), |at| host_at + at));
        if path.contains(['?', '#']) {
            return Err(format!("{} has a query or a fragment. A grant takes only the path before it", Quoted(path)));
        }
        let path = PathPattern::new(path);
        if path.is_some() && category != Category::Write {
            return Err(format!("only write takes a path. Use: {category}@{site}"));
        }
        Ok(Self { category, site: Some(site.parse()?), path })
    }
}
