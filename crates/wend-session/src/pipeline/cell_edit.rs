//! Setting a grid's cell as a person does: open its editor, enter the value, commit it, and read the cell.

use wend_browser::{CellState, Element, FieldInfo, Kind, Op};
use wend_core::keys::Chord;
use wend_core::matching::Purpose;
use wend_core::target::Target;
use wend_core::text::Quoted;
use wend_core::value::{boolean, holds};

use super::fill::{shown, state_for, type_once};
use super::grid::GridSearch;
use super::pointer::Click;
use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

/// The ways in which grids open an editor, from the one that does least where it opens none.
#[derive(Clone, Copy)]
enum Opener {
    Click(Click),
    Key(&'static str),
}

const OPENERS: [Opener; 4] =
    [Opener::Click(Click::Plain), Opener::Click(Click::Double), Opener::Key("F2"), Opener::Key("Enter")];

/// Whether a cell that shows `text` holds `wanted`. A tick is shown by a word, or by nothing.
fn shows(text: &str, wanted: &str, is_toggle: bool) -> bool {
    holds(text, wanted) || (is_toggle && boolean(wanted) == if text.is_empty() { Some(false) } else { boolean(text) })
}

/// A cell that is being set.
struct Edit<'a> {
    target: &'a Target,
    cell: Element,
    /// How messages name the cell.
    name: String,
    before: String,
}

impl Edit<'_> {
    /// `None` once the row is no longer drawn, or the page has gone.
    async fn state(&self) -> Result<Option<CellState>> {
        Ok(if_reachable(self.cell.cell_state(false).await)?.flatten())
    }

    async fn editor(&self) -> Result<Option<Element>> {
        Ok(self.state().await?.and_then(|state| state.editor))
    }
}

impl Pipeline<'_> {
    /// Sets `element` if it is a cell that has to be opened. Otherwise gives what is to be filled as any field is: the
    /// element, or the field that stands in the cell.
    pub(super) async fn fill_if_cell(
        &mut self,
        target: &Target,
        element: Element,
        value: &str,
        append: bool,
    ) -> Result<Option<Element>> {
        if !matches!(element.label.role.as_str(), "cell" | "gridcell") {
            return Ok(Some(element));
        }
        let Some(state) = element.cell_state(true).await? else { return Ok(Some(element)) };
        if state.editor.is_some() {
            return Ok(state.editor);
        }
        let name = match target {
            Target::Described(description) => format!("the cell {description}"),
            _ => format!("the cell under {}", Quoted(&state.cell.label.name)),
        };
        if self.names_secret(value)? {
            return Err(Error::failed(format!("{name} would show the secret. A secret goes only into a field")));
        }
        self.log.is_public = true;
        let wanted = if append { format!("{}{value}", state.text) } else { value.to_owned() };
        if state.text == wanted {
            return Ok(None);
        }
        let obstacles = [
            (state.is_read_only, "read-only"),
            (state.is_link, "a link. Click it instead"),
            (state.is_painted, "painted on a canvas. Find it in a screenshot, double-click that point and type"),
        ];
        if let Some((_, what)) = obstacles.into_iter().find(|(holds, _)| *holds) {
            return Err(Error::failed(format!("{name} is {what}")));
        }
        let edit = Edit { target, cell: state.cell.clone(), name, before: state.text.clone() };
        let editor = self.open_editor(&edit, state).await?;
        let entered = async {
            let info = editor.inspect().await?;
            let text = self.value_for(&editor, &info, info.kind, value).await?;
            // A cell shows a date in a form of its own, and a number as its editor has taken it.
            let wanted = if append || info.kind == Kind::Native { wanted } else { text.clone() };
            let is_toggle = self.enter_value(&editor, info, &text, append).await?;
            self.commit_edit(&edit).await.map(|()| (wanted, is_toggle))
        };
        match entered.await {
            Ok((wanted, is_toggle)) => self.check_cell(&edit, &wanted, is_toggle).await.map(|()| None),
            Err(error) => Err(self.cancel_edit(&edit, error).await),
        }
    }

    async fn open_editor(&mut self, edit: &Edit<'_>, mut state: CellState) -> Result<Element> {
        for opener in OPENERS {
            match opener {
                Opener::Click(how) => drop(self.click_as(&state.cell, how).await?),
                Opener::Key(key) if state.has_focus => self.press_key(key).await?,
                Opener::Key(_) => break,
            }
            state = edit.state().await?.ok_or_else(|| {
                Error::failed(format!("{} was clicked, and its row has gone. Nothing was typed", edit.name))
            })?;
            if let Some(editor) = state.editor {
                return Ok(editor);
            }
        }
        Err(Error::failed(format!(
            "{} opens no editor on a click or a double click, and holds {}. It may be read-only",
            edit.name,
            shown(&state.text)
        )))
    }

    async fn press_key(&mut self, key: &'static str) -> Result<()> {
        self.perform(Op::Press { element: None, chords: vec![Chord::known(key)] }).await
    }

    /// Puts the value into an open editor, and says whether that is a tick box.
    async fn enter_value(&mut self, editor: &Element, info: FieldInfo, value: &str, append: bool) -> Result<bool> {
        let label = &editor.label;
        let is_toggle = info.kind == Kind::Toggle;
        match info.kind {
            Kind::Text | Kind::Rich if !info.read_only => type_once(self, editor, info, value, append).await?,
            Kind::Native => self.set_native(editor, &info, value).await?,
            Kind::Text | Kind::Select | Kind::Choice => self.select(editor.clone(), &[value.into()]).await?,
            Kind::Toggle => self.click_toggle(editor, &info, state_for(editor, value)?).await?,
            _ => return Err(Error::failed(format!("its editor is {label}. Open it, and work it step by step"))),
        }
        Ok(is_toggle)
    }

    /// Ends the edit with Enter, or else by leaving the editor: with Tab, and last with a click beside the table.
    async fn commit_edit(&mut self, edit: &Edit<'_>) -> Result<()> {
        for key in ["Enter", "Tab"] {
            let Some(CellState { editor: Some(editor), takes_enter, .. }) = edit.state().await? else { break };
            if key == "Tab" || takes_enter {
                self.perform(Op::Press { element: Some(editor), chords: vec![Chord::known(key)] }).await?;
            }
        }
        // The editor may stay until the site has answered.
        self.await_data().await?;
        if edit.editor().await?.is_some()
            && let Some((element, at)) = edit.cell.spot_outside_table().await?
        {
            self.click_as(&element, Click::At(at)).await?;
            self.await_data().await?;
        }
        match edit.state().await? {
            Some(CellState { editor: Some(_), .. }) => Err(Error::failed("the grid kept its editor open")),
            Some(CellState { edits_another: true, .. }) => self.press_key("Escape").await,
            _ => Ok(()),
        }
    }

    /// Closes an editor that has not taken the value, and adds to the error what the cell is left with.
    async fn cancel_edit(&mut self, edit: &Edit<'_>, error: Error) -> Error {
        let messages = self.page.errors_on_page().await.unwrap_or_default();
        if let Ok(Some(editor)) = edit.editor().await {
            // What the cell holds is reported whether or not the key gets through.
            let _ = self.perform(Op::Press { element: Some(editor), chords: vec![Chord::known("Escape")] }).await;
        }
        let left = match edit.state().await {
            Ok(Some(CellState { editor: Some(_), text, .. })) => {
                format!(". The editor is still open, with {}", shown(&text))
            }
            Ok(Some(state)) => format!(". The cell holds {}", shown(&state.text)),
            _ => String::new(),
        };
        error.reworded(|why| format!("{} was not set: {why}{left}", edit.name)).quoting(messages)
    }

    async fn check_cell(&mut self, edit: &Edit<'_>, wanted: &str, is_toggle: bool) -> Result<()> {
        let mut held = edit.state().await?.map(|state| state.text);
        if !held.as_ref().is_some_and(|held| shows(held, wanted, is_toggle)) && self.page.dialog().is_none() {
            // A sorted grid moves the row as it changes.
            self.grid_search = GridSearch::NotBegun;
            let again = match self.find_in_tables(edit.target, Purpose::Fill).await {
                Ok(Some(cell)) => cell.read_value(None).await.ok(),
                _ => None,
            };
            held = again.or(held);
        }
        let Edit { name, before, .. } = edit;
        match held {
            Some(held) if shows(&held, wanted, is_toggle) => Ok(()),
            Some(held) if held == *before => {
                Err(Error::failed(format!("{name} did not take {}, and still holds {}", shown(wanted), shown(&held))))
            }
            Some(held) => Err(Error::failed(format!(
                "{name} did not take {}. It held {}, and now holds {}",
                shown(wanted),
                shown(before),
                shown(&held)
            ))),
            None => Err(Error::failed(format!(
                "{name} was given {}, and its row is no longer shown, so that could not be read back. Look before you fill it again",
                shown(wanted)
            ))),
        }
    }
}
