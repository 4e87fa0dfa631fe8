//! The command line of the browser, as a pure function of the options.

use std::path::Path;

use wend_core::text::Quoted;

use crate::options::{Ignored, Options, Position, Size};

/// The operator may drop any of these.
const BASELINE: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-back-forward-cache",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-popup-blocking",
    "--disable-search-engine-choice-screen",
    "--disable-smooth-scrolling",
    "--disable-sync",
    "--hide-crash-restore-bubble",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    // A browser with no screen would say that it has no mouse, and get a page that was made for phones.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    // Pages can offer tools to an agent.
    "--enable-features=WebMCP",
    // These call the browser's maker on a page's behalf.
    "--disable-features=AutofillServerCommunication,OptimizationHints,MediaRouter,Translate",
    // This loads another page than the one asked for.
    "--disable-features=HttpsUpgrades",
    // These drop input to a page that has only just loaded, and hold its tasks until the next frame.
    "--disable-features=PaintHolding,DeferRendererTasksAfterInput",
    // These cost time or memory on every page, for a smoothness that only a person would see.
    "--disable-features=RenderDocument,SpareRendererForSitePerProcess",
];
const HEADLESS_BASELINE: &[&str] = &["--hide-scrollbars", "--disable-gpu"];

/// With these switches, wend is in control, says that it is, and nothing leaves the browser but through a proxy of its
/// own.
const CONFINEMENT: &[&str] = &[
    "--remote-debugging-pipe",
    "--enable-automation",
    "--no-startup-window",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // An extension can set a proxy of its own.
    "--disable-extensions",
    // Background Fetch's uploads are made by the browser's download service, which the gate does not see.
    "--disable-blink-features=BackgroundFetch",
    // A middle click would paste what was last selected in any session, or in any other program.
    "--blink-settings=middleClickPasteAllowed=false,selectionClipboardBufferAvailable=false",
    // These send reports for a page, or load one that nobody asked for, past the gate.
    "--disable-features=Reporting,NetworkErrorLogging,Prerender2",
];

/// Beside another value for one of [`CONFINEMENT`], these would undo it.
const UNDOING: &[&str] = &[
    "--no-proxy-server",
    "--proxy-pac-url",
    "--proxy-auto-detect",
    "--winhttp-proxy-resolver",
    "--host-rules",
    "--enable-quic",
    "--origin-to-force-quic-on",
    "--load-extension",
    "--disable-extensions-except",
    "--enable-unsafe-extension-debugging",
    "--allow-file-access-from-files",
    "--remote-debugging-address",
    "--remote-debugging-io-pipes",
    "--remote-allow-origins",
];

const WITHOUT_SANDBOX: &[&str] = &[
    "--no-sandbox",
    "--disable-gpu-sandbox",
    "--disable-setuid-sandbox",
    "--disable-dev-shm-usage",
    "--no-xshm",
    "--no-zygote",
];

const WITHOUT_SECURITY: &[&str] = &[
    "--disable-web-security",
    "--disable-site-isolation-trials",
    "--disable-features=IsolateOrigins,site-per-process",
    "--allow-running-insecure-content",
    "--ignore-certificate-errors",
];

const DETERMINISTIC: &[&str] = &[
    "--deterministic-mode",
    "--js-flags=--random-seed=1157259159",
    "--force-device-scale-factor=2",
    "--enable-webgl",
    "--font-render-hinting=none",
    "--force-color-profile=srgb",
];

fn split(switch: &str) -> (&str, &str) {
    switch.split_once('=').unwrap_or((switch, ""))
}

fn is_list(name: &str) -> bool {
    matches!(name, "--disable-features" | "--enable-features" | "--disable-blink-features" | "--enable-blink-features")
        || name == "--blink-settings"
}

/// Refuses what is no switch, and a switch that would undo the policy or hide automation.
pub fn vet_switch(switch: &str) -> Result<(), String> {
    let (name, value) = split(switch);
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !name.strip_prefix("--").is_some_and(is_name) {
        return Err(format!("{} is not a switch. Write it like --lang=de", Quoted(name)));
    }
    let name = name.to_lowercase();
    // A feature may be followed by its trial and parameters.
    let lists = |feature: &str| {
        value.split(',').any(|item| item.trim().trim_start_matches('*').split(['<', ':', '.']).next() == Some(feature))
    };
    if name == "--disable-blink-features" && lists("AutomationControlled") {
        return Err(format!("{switch} would hide that the browser is automated, which wend never does. Leave it out"));
    }
    let undoes = |own: &&str| match split(own) {
        (off, features) if is_list(off) => name == off.replace("disable", "enable") && features.split(',').any(lists),
        (own_name, _) => own_name == name && *own != switch,
    };
    if UNDOING.contains(&name.as_str()) || CONFINEMENT.iter().any(undoes) {
        return Err(format!(
            "{name} would take the browser out of the policy's hands. Leave it out, or use --proxy-server or --resolve"
        ));
    }
    Ok(())
}

/// Refuses to drop a switch that the policy rests on.
pub fn vet_dropped_switch(switch: &str) -> Result<(), String> {
    let (name, _) = split(switch);
    if name == "--proxy-server" || CONFINEMENT.iter().any(|own| split(own).0 == name && !is_list(name)) {
        return Err(format!("the policy rests on {name}, so it cannot be dropped"));
    }
    Ok(())
}

/// `proxy` is the loopback port for the browser's own profile. Other contexts have proxies of their own.
pub fn plan(options: &Options, profile: &Path, proxy: u16, is_root: bool) -> Vec<String> {
    let when = |is_wanted: bool, switches: &'static [&'static str]| switches.iter().filter(move |_| is_wanted);
    let is_kept = |switch: &&&str| match &options.ignore_default_args {
        Ignored::All => false,
        Ignored::These(dropped) => !dropped.iter().any(|other| other == **switch || other == split(switch).0),
    };
    let baseline = BASELINE.iter().chain(when(options.headless, HEADLESS_BASELINE)).filter(is_kept);
    let typed = when(options.headless, &["--headless"])
        .chain(when(options.devtools, &["--auto-open-devtools-for-tabs"]))
        .chain(when(!options.chromium_sandbox, WITHOUT_SANDBOX))
        // Chromium refuses to start as root with its sandbox on.
        .chain(when(is_root, &["--no-sandbox"]))
        .chain(when(options.disable_security, WITHOUT_SECURITY))
        // The headless shell would otherwise let one frozen frame stop the whole page.
        .chain(when(!options.disable_security, &["--site-per-process"]))
        .chain(when(options.deterministic_rendering, DETERMINISTIC));
    let Size { width, height } = options.window_size.or(options.screen).unwrap_or(options.viewport);
    let Position { x, y } = options.window_position;
    let computed = [
        format!("--window-size={width},{height}"),
        format!("--window-position={x},{y}"),
        format!("--profile-directory={}", options.profile_directory),
    ];
    let port = options.remote_debugging_port.map(|port| format!("--remote-debugging-port={port}"));
    let last = [format!("--proxy-server=socks5://127.0.0.1:{proxy}"), format!("--user-data-dir={}", profile.display())];
    let chosen = baseline.chain(typed).map(ToString::to_string).chain(computed).chain(port).chain(options.args.clone());
    merged(chosen.chain(CONFINEMENT.iter().map(ToString::to_string)).chain(last))
}

/// The last of a repeated switch wins, but lists of features add up.
fn merged(switches: impl Iterator<Item = String>) -> Vec<String> {
    let mut plan: Vec<String> = Vec::new();
    for switch in switches {
        let (name, value) = split(&switch);
        match plan.iter_mut().find(|earlier| split(earlier).0 == name) {
            Some(earlier) if is_list(name) => *earlier = format!("{earlier},{value}"),
            Some(earlier) => *earlier = switch,
            None => plan.push(switch),
        }
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(options: Options, is_root: bool) -> Vec<String> {
        plan(&options, Path::new("/p"), 1, is_root)
    }

    #[test]
    fn the_sandbox_is_off_only_for_root_or_on_request() {
        let is_off = |chromium_sandbox, is_root| {
            planned(Options { chromium_sandbox, ..Options::default() }, is_root).contains(&"--no-sandbox".to_owned())
        };
        assert_eq!([is_off(true, false), is_off(true, true), is_off(false, false)], [false, true, true]);
    }

    #[test]
    fn the_last_switch_wins_and_features_add_up() {
        let args = ["--window-size=5,6", "--lang=fr", "--lang=de", "--disable-features=Own"].map(String::from).into();
        let plan = planned(Options { args, ..Options::default() }, false);
        let values = |name| plan.iter().filter(|own| split(own).0 == name).map(|own| split(own).1).collect::<Vec<_>>();
        assert_eq!([values("--window-size"), values("--lang")], [["5,6"], ["de"]]);
        let [features] = values("--disable-features")[..] else { panic!("{plan:?}") };
        assert!(["Translate", "Own", "Prerender2"].iter().all(|feature| features.contains(feature)), "{features}");
    }

    #[test]
    fn the_policy_keeps_its_switches_whatever_is_dropped() {
        let plan = planned(Options { ignore_default_args: Ignored::All, ..Options::default() }, false);
        assert!(CONFINEMENT.iter().all(|switch| plan.contains(&switch.to_string())), "{plan:?}");
        assert!(!plan.contains(&"--mute-audio".to_owned()));
    }

    #[test]
    fn a_switch_that_undoes_the_policy_is_refused() {
        for refused in [
            "--No-Proxy-Server",
            "-no-proxy-server",
            "--",
            "https://example.test",
            "--host-resolver-rules=MAP a b",
            "--enable-features=A, Prerender2<Trial",
            "--enable-blink-features=BackgroundFetch",
            "--disable-blink-features=A,AutomationControlled",
        ] {
            assert!(vet_switch(refused).is_err(), "{refused}");
        }
        for allowed in
            ["--lang=de", "--disable-quic", "--enable-features=ReportingTool", "--disable-features=Reporting"]
        {
            assert_eq!(vet_switch(allowed), Ok(()));
        }
    }
}
