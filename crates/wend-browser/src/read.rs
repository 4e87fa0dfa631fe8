//! Questions to the page that change nothing in it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use wend_core::table::{Since, TableView};
use wend_core::target::Description;

use crate::element::RawLabel;
use crate::script::Call;
use crate::state::Announced;
use crate::{Context, Element, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct NativeOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

/// What a scripted dropdown shows.
#[derive(Debug, Clone, Deserialize)]
pub struct Offered<E = Element> {
    pub options: Vec<Offer<E>>,
    /// The field that filters the options.
    pub search: Option<E>,
    /// The pane that scrolls them.
    pub pane: Option<E>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Offer<E = Element> {
    pub element: E,
    pub names: Vec<String>,
    pub value: String,
    pub mark: Mark,
    pub disabled: bool,
}

/// What an option of a scripted dropdown says of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Chosen,
    /// It is marked, but maybe only for being under the list's cursor.
    Doubtful,
    None,
    /// It is no longer shown.
    Unseen,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownChoice {
    pub mark: Mark,
    /// Its list can still be seen.
    pub open: bool,
    /// It is part of something that Escape would close.
    pub in_dialog: bool,
    /// What its own text field holds while the option is still shown.
    pub search: Option<String>,
    /// What the closed dropdown shows.
    pub texts: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct TableLook<E = Element> {
    pub element: E,
    /// Its label, its caption and the heading above it.
    pub titles: Vec<String>,
    /// It is part of a menu or a side bar.
    pub aside: bool,
    pub headers: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct TableRows<E = Element> {
    #[serde(flatten)]
    pub view: TableView,
    /// What scrolls the rows, unless the page is known to do nothing when it is scrolled.
    pub scroller: Option<E>,
}

/// What a control leads to.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// Empty for a button, and for a link that only runs a script.
    pub address: String,
    pub leads_here: bool,
    /// Its `download` attribute.
    pub file_name: String,
    /// It is disabled, or made to look so.
    pub disabled: bool,
}

impl Context {
    /// The visible text of each frame: in the viewport, or with `full` on the whole page.
    pub async fn texts(&self, full: bool) -> Result<Vec<String>> {
        let texts = self.everywhere::<String>("pageText", json!({ "full": full })).await?;
        Ok(texts.iter().map(|(_, text)| self.vault().redact(text).into_owned()).collect())
    }

    /// Plain HTML of one element, or of each frame: its main content, or the `whole` of it.
    pub async fn markup(&self, element: Option<&Element>, whole: bool) -> Result<String> {
        match element {
            Some(element) => self.ask(element, "markup", json!({})).await,
            None => Ok(self
                .everywhere::<String>("markup", json!({ "whole": whole }))
                .await?
                .into_iter()
                .map(|(_, html)| html)
                .collect()),
        }
    }

    /// The PDF that the tab shows, if it shows one.
    pub async fn pdf(&self, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Shown {
            base64: Option<String>,
        }
        let request = json!({ "maxBytes": max_bytes });
        match self.call(Call::new(&self.main_world().await?, "pdfBytes", request)).await? {
            None => Ok(None),
            Some(Shown { base64: Some(encoded) }) => Ok(BASE64_STANDARD.decode(encoded).ok()),
            Some(_) => Err(crate::Error::PdfTooLarge { url: self.url(), megabytes: max_bytes >> 20 }),
        }
    }

    /// A field's value, or the text that the label in `description` describes.
    pub async fn read_value(&self, element: &Element, description: Option<&Description>) -> Result<String> {
        let request = description.map_or(
            json!({}),
            |Description { name, near, role, .. }| json!({ "name": name, "near": near, "role": role }),
        );
        self.ask(element, "readValue", request).await
    }

    /// What a native input would hold if it were given `value`.
    pub async fn would_hold(&self, element: &Element, value: &str) -> Result<String> {
        self.ask(element, "wouldHold", json!({ "value": value })).await
    }

    /// The selected text of an editor, as it would copy it.
    pub async fn copied_text(&self, editor: &Element) -> Result<String> {
        self.ask(editor, "copied", json!({})).await
    }

    /// Changes whenever the element moves on the page, is resized, gains or loses a part, or goes.
    pub async fn position(&self, element: &Element) -> Result<String> {
        self.ask(element, "position", json!({})).await
    }

    pub async fn native_options(&self, select: &Element) -> Result<Vec<NativeOption>> {
        self.ask(select, "nativeOptions", json!({})).await
    }

    /// Notes what is visible while `dropdown` is closed, so that [`Self::offered`] can tell what it opened.
    pub async fn note_closed(&self, dropdown: &Element) -> Result<()> {
        self.ask(dropdown, "noteClosed", json!({})).await
    }

    pub async fn offered(&self, dropdown: &Element, opened: bool) -> Result<Offered> {
        let request = json!({ "id": dropdown.id, "opened": opened });
        let raw: Offered<RawLabel> = self.walk(Call::new(&dropdown.world, "dropdownOptions", request)).await?;
        let element = |raw| self.element(&dropdown.world, raw);
        let offer = |Offer { element: raw, names, value, mark, disabled }| Offer {
            element: element(raw),
            names,
            value,
            mark,
            disabled,
        };
        Ok(Offered {
            options: raw.options.into_iter().map(offer).collect(),
            search: raw.search.map(element),
            pane: raw.pane.map(element),
        })
    }

    pub async fn shown_choice(&self, dropdown: &Element, option: Option<&Element>) -> Result<ShownChoice> {
        self.ask(dropdown, "shownChoice", json!({ "option": option.map_or(0, |option| option.id) })).await
    }

    pub async fn tables(&self) -> Result<Vec<TableLook>> {
        let frames = self.everywhere::<Vec<TableLook<RawLabel>>>("findTables", Value::Null).await?;
        let tables = frames.into_iter().flat_map(|(world, tables)| {
            tables.into_iter().map(move |TableLook { element, titles, aside, headers }| TableLook {
                element: self.element(&world, element),
                titles,
                aside,
                headers,
            })
        });
        Ok(tables.collect())
    }

    /// With `placed`, each row comes with its place, as those of a windowed table do.
    pub async fn table_rows(&self, table: &Element, since: Since, placed: bool) -> Result<TableRows> {
        let request = json!({ "since": since, "placed": placed });
        let TableRows::<RawLabel> { view, scroller } = self.ask(table, "readTable", request).await?;
        Ok(TableRows { view, scroller: scroller.map(|raw| self.element(&table.world, raw)) })
    }

    pub async fn describe_link(&self, control: &Element) -> Result<Link> {
        self.ask(control, "describeLink", json!({})).await
    }

    /// Whether the latest action opened an address that is a file to download, and so brought no page.
    pub fn has_opened_a_file(&self) -> bool {
        let activity = &self.shared.lock().activity;
        activity.armed.is_empty() && !activity.arrived && matches!(activity.download, Announced::Begun)
    }
}
