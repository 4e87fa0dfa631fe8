//! Writing a variable's value as its field takes it.

use wend_browser::{Element, FieldInfo, Kind};
use wend_core::cell::{Mark, Takes};
use wend_core::report::Failure;

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

impl Pipeline<'_> {
    /// The text to enter into a field of this `kind`. It is `value`, unless that came from a variable.
    pub(in crate::pipeline) async fn value_for(
        &self,
        field: &Element,
        info: &FieldInfo,
        kind: Kind,
        value: &str,
    ) -> Result<String> {
        let Some(cell) = self.options.cell.filter(|_| !info.secret) else { return Ok(value.into()) };
        let takes = match (kind, info.input_type.as_str()) {
            (Kind::Slider, _) | (_, "number" | "range") => Takes::Number,
            (Kind::Sections, _) | (_, "date" | "datetime-local") => Takes::Date,
            (_, "month") => Takes::Month,
            _ if field.label.role == "spinbutton" => Takes::LocalNumber(self.decimal_mark(field).await?),
            _ if cell.has_decimals() => Takes::Text(self.decimal_mark(field).await?),
            _ => return Ok(value.into()),
        };
        cell.for_field(takes).map_err(|doubt| {
            let what = if matches!(takes, Takes::Date | Takes::Month) { "a date" } else { "a number" };
            Error::new(Failure::AmbiguousCell, format!("{} takes {what}, and {doubt}", field.label))
        })
    }

    async fn decimal_mark(&self, field: &Element) -> Result<Mark> {
        let own = field.language().await?;
        Ok(Mark::of_language(&if own.is_empty() { self.page.language().await? } else { own }))
    }
}
