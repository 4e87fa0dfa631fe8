//! The page scripts in `js/`: their bundles, and the typed list of the calls that wend makes into them.

mod bundles;
pub mod call;
pub mod types;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::bundles::{Bundle, CORE};
use crate::cdp::Connection;

/// The name of wend's isolated world, and of the function by which scripts there report.
pub const WORLD: &str = "wend";
const REPORT: &str = "wendReport";

/// A call into a document. The type's fields are the arguments, and its name is that of the script's function.
pub trait Call: Serialize + JsonSchema {
    type Output: DeserializeOwned + JsonSchema;

    fn name() -> String;

    fn bundle() -> &'static Bundle;

    /// An argument that is `None` is left out.
    fn arguments(&self) -> Value {
        let mut arguments = json!(self);
        if let Value::Object(fields) = &mut arguments {
            fields.retain(|_, value| !value.is_null());
        }
        arguments
    }
}

/// The JavaScript name of a call's type: `readTable` for `ReadTable`.
fn function_name(type_name: &str) -> String {
    type_name[..1].to_lowercase() + &type_name[1..]
}

/// Has every new document run the scripts. The documents that are there already get the core at once if
/// `has_documents`, and the probe if they `lack_probe`.
pub fn install(cdp: &Connection, session: &str, has_documents: bool, lack_probe: bool) {
    let add = |params| cdp.send(session, "Page.addScriptToEvaluateOnNewDocument", params);
    cdp.send(session, "Runtime.addBinding", json!({ "name": REPORT, "executionContextName": WORLD }));
    add(json!({ "source": *CORE, "worldName": WORLD, "runImmediately": has_documents }));
    add(json!({ "source": *bundles::PROBE, "runImmediately": lack_probe }));
}
