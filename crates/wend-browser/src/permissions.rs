//! What pages may use: the clipboard, the camera, notifications and so on.

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::Error;
use crate::cdp::BROWSER;
use crate::journal::Event;
use crate::state::Shared;

const DEFAULT: &str = "notifications";
const CLIPBOARD_READ: &str = "clipboardReadWrite";
/// Copy buttons need it. It holds only just after a click or a key.
const CLIPBOARD_WRITE: &str = "clipboardSanitizedWrite";

/// browser-use's name for each permission, its name in the Permissions API, and an option that it needs there.
const KNOWN: &[(&str, &str, Option<&str>)] = &[
    ("audioCapture", "microphone", None),
    ("automaticFullscreen", "fullscreen", Some("allowWithoutGesture")),
    ("backgroundFetch", "background-fetch", None),
    ("backgroundSync", "background-sync", None),
    ("cameraPanTiltZoom", "camera", Some("panTiltZoom")),
    ("capturedSurfaceControl", "captured-surface-control", None),
    (CLIPBOARD_READ, "clipboard-read", None),
    (CLIPBOARD_WRITE, "clipboard-write", None),
    ("displayCapture", "display-capture", None),
    ("durableStorage", "persistent-storage", None),
    ("geolocation", "geolocation", None),
    ("idleDetection", "idle-detection", None),
    ("keyboardLock", "keyboard-lock", None),
    ("localFonts", "local-fonts", None),
    ("localNetwork", "local-network", None),
    ("localNetworkAccess", "local-network-access", None),
    ("loopbackNetwork", "loopback-network", None),
    ("midi", "midi", None),
    ("midiSysex", "midi", Some("sysex")),
    ("nfc", "nfc", None),
    ("notifications", "notifications", None),
    ("paymentHandler", "payment-handler", None),
    ("periodicBackgroundSync", "periodic-background-sync", None),
    ("pointerLock", "pointer-lock", None),
    ("sensors", "accelerometer", None),
    ("speakerSelection", "speaker-selection", None),
    ("storageAccess", "storage-access", None),
    ("topLevelStorageAccess", "top-level-storage-access", None),
    ("videoCapture", "camera", None),
    ("wakeLockScreen", "screen-wake-lock", None),
    ("wakeLockSystem", "system-wake-lock", None),
    ("webAppInstallation", "web-app-installation", None),
    ("windowManagement", "window-management", None),
];

/// A name that is not browser-use's is taken for one of the Permissions API.
fn descriptor(name: &str) -> Value {
    let (_, name, option) = KNOWN.iter().find(|(own, ..)| *own == name).copied().unwrap_or((name, name, None));
    let mut descriptor = json!({ "name": name });
    if let Some(option) = option {
        descriptor[option] = true.into();
    }
    descriptor
}

/// Grants what the operator has listed to every page of a context, and denies the rest, so that no prompt opens.
pub fn set_for_context(shared: &Shared) {
    let granted = shared.options.permissions.clone().unwrap_or_else(|| vec![DEFAULT.into()]);
    let denied = KNOWN.iter().map(|(name, ..)| *name);
    override_permissions(shared, &shared.scoped(json!({})), denied, granted);
}

/// In a person's own profile, only the origins that wend's tabs show are touched, and as little as can be.
pub fn set_for_origin(shared: &Shared, origin: &str) {
    let granted = shared.options.permissions.clone().unwrap_or_default();
    override_permissions(shared, &json!({ "origin": origin }), [CLIPBOARD_READ].into_iter(), granted);
}

fn override_permissions<'a>(
    shared: &Shared,
    scope: &Value,
    denied: impl Iterator<Item = &'a str>,
    granted: Vec<String>,
) {
    let set = |name: &str, setting: &str| {
        let mut params = scope.clone();
        (params["permission"], params["setting"]) = (descriptor(name), setting.into());
        shared.cdp.call::<IgnoredAny>(BROWSER, "Browser.setPermission", params)
    };
    // A browser that does not know a permission rejects the command, and has nothing to deny.
    denied.for_each(|name| drop(set(name, "denied")));
    drop(set(CLIPBOARD_WRITE, "granted"));
    let answers = join_all(granted.iter().map(|name| set(name, "granted")));
    let journal = shared.journal.clone();
    tokio::spawn(async move {
        if let Some(Error::Protocol { message, .. }) = answers.await.into_iter().find_map(Result::err) {
            let event = Event::diagnostic("permissions_grant_failed", "Browser permission grant failed", message);
            let event = event.detail("permissions", granted.join(","));
            journal.tell(event.detail("permissions_count", granted.len()));
        }
    });
}
