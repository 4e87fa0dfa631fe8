//! The browser: which one, how it is started or reached, its pages, and its files.

use wend_browser::options::{Channel, HarContent, HarMode, VideoFormat};
use wend_core::policy::Site;
use wend_core::text::Quoted;

use super::values::{Parsed, list, number, opposite, path, put, seconds, size, switch};
use super::{Setting, Settings, browser_values as parse};

const BROWSER: &str = "Browser";
const CONNECTION: &str = "Connection";
const PAGES: &str = "Pages";
const FILES: &str = "Files";

/// A switch that is on by default: under its own name with a value, and as the flag that turns it off.
macro_rules! on_by_default {
    ($topic:expr, $name:literal, $field:ident, $help:literal) => {
        [
            field!($topic, $name, "[BOOL]", browser.$field = switch, ""),
            field!($topic, concat!("no-", $name), "", browser.$field = opposite, $help).same_as($name),
        ]
    };
}

pub fn declared() -> impl Iterator<Item = &'static Setting> + Clone {
    DECLARED.iter().chain(ON_BY_DEFAULT.as_flattened())
}

#[rustfmt::skip]
static ON_BY_DEFAULT: &[[Setting; 2]] = &[
    on_by_default!(BROWSER, "chromium-sandbox", chromium_sandbox, "Turn off Chromium's sandbox, for containers that cannot have one"),
    on_by_default!(PAGES, "cross-origin-iframes", cross_origin_iframes, "List frames of other origins without reading them"),
    on_by_default!(PAGES, "paint-order-filtering", paint_order_filtering, "Keep covered elements in browser-use's state"),
    on_by_default!(PAGES, "highlight-elements", highlight_elements, "Do not tint what gets input, as wend does in a window, a video or an attached browser"),
    on_by_default!(PAGES, "filter-highlight-ids", filter_highlight_ids, "Write the ref at every box of --dom-highlight-elements, also where the element has a name"),
    on_by_default!(FILES, "accept-downloads", accept_downloads, "Save no download and no PDF"),
    on_by_default!(FILES, "auto-download-pdfs", auto_download_pdfs, "Do not save a PDF that is opened in a tab"),
];

#[rustfmt::skip]
static DECLARED: &[Setting] = &[
    Setting::new(BROWSER, "browser-profile", "FILE", "Read these options from browser-use's profile JSON. Flags and variables beat it", parse::profile_file)
        .repeated(),
    field!(BROWSER, "executable-path", "PATH", browser.executable_path = parse::program, "The browser to run, in place of the one that wend finds")
        .alias(&["browser-binary-path", "chrome-binary-path"])
        .also(&["WEND_CHROME", "BROWSER_USE_CHROME"]),
    field!(BROWSER, "channel", "NAME", browser.channel = parse::choice::<Channel>,
        "Look only for chromium, or for chrome or msedge with an optional -beta, -dev or -canary"),
    field!(BROWSER, "auto-download", "", browser.auto_download = switch, "Do what wend install does, if it has not been done")
        .also(&["NEXO_PLUGIN_BROWSER_AUTO_DOWNLOAD"]),
    field!(BROWSER, "browser-cache", "DIR", browser.browser_cache = path, "Where installed browsers are kept (default ~/.cache/wend/chrome-for-testing)")
        .also(&["NEXO_BROWSER_CACHE"]),
    field!(BROWSER, "browser-versions-url", "URL", browser.browser_versions_url = parse::web_url, "A mirror of Chrome for Testing's list of versions with downloads"),
    field!(BROWSER, "headless", "[BOOL]", browser.headless = switch, "").also(&["BROWSER_USE_HEADLESS"]),
    field!(BROWSER, "headed", "", browser.headless = opposite, "Show the browser's window").alias(&["no-headless"]).same_as("headless"),
    field!(BROWSER, "devtools", "", browser.devtools = switch, "Open the developer tools for each tab. Needs --headed"),
    Setting::new(BROWSER, "user-data-dir", "DIR", "Keep the browser's profile here, with its logins (default: a temporary one)", |s, text| {
        s.profile_name = None;
        put(&mut s.browser.user_data_dir, path(text).map(Some))
    }),
    field!(BROWSER, "profile", "NAME", profile_name = parse::folder_name,
        "The same, in profiles/NAME under the state directory")
    .same_as("user-data-dir"),
    field!(BROWSER, "profile-directory", "NAME", browser.profile_directory = parse::folder_name, "Which of the profiles in that folder (default Default)"),
    field!(BROWSER, "isolated", "", browser.isolated = switch, "Start every session empty, also with a profile or an attached browser"),
    field!(BROWSER, "keep-alive", "", browser.keep_alive = switch, "After a run, keep its browser as a session for wend -s"),
    field!(BROWSER, "remote-debugging-port", "PORT", browser.remote_debugging_port = parse::within::<u16>(0, 65_535),
        "Also open this port (0: any) on loopback, by which every local process can drive the browser"),
    Setting::new(BROWSER, "args", "SWITCH", "A further switch for Chromium", parse::args).structured().repeated(),
    Setting::new(BROWSER, "ignore-default-args", "SWITCH", "Drop this switch of wend's baseline, or with true all of them", parse::ignored)
        .structured()
        .repeated(),
    Setting::new(BROWSER, "env", "NAME=VALUE", "A variable for the browser's process", parse::env).structured().repeated(),
    field!(BROWSER, "user-agent", "TEXT", browser.user_agent = parse::line, "The user agent, to which wend/VERSION is added"),
    field!(BROWSER, "disable-security", "", browser.disable_security = switch,
        "Turn off web security, site isolation and checks of certificates. The policy still applies"),
    Setting::new(BROWSER, "trust-certificate", "HOST", "Accept this host's own certificate, which no authority vouches for", trust_certificate)
        .repeated(),
    field!(BROWSER, "deterministic-rendering", "", browser.deterministic_rendering = switch, "Draw alike on every run, and seed Math.random"),
    field!(BROWSER, "window-size", "WxH", browser.window_size = size, "The size of the window (default: that of the screen, else of the viewport)").structured(),
    field!(BROWSER, "window-position", "X,Y", browser.window_position = parse::position, "Where the window is (default 0,0)").structured(),
    field!(BROWSER, "browser-start-timeout-ms", "MS", browser.browser_start_timeout_ms = parse::millis, "How long launching or attaching may take (default 30000)"),
    field!(BROWSER, "command-timeout-ms", "MS", browser.command_timeout_ms = parse::millis,
        "How long one command may take. A browser that is silent this long is replaced (default 30000)"),
    field!(BROWSER, "state-dir", "DIR", state_dir = path, "Where wend keeps the folders of runs (default ~/.wend)")
    .also(&["BROWSER_USE_RS_STATE_DIR"]),

    field!(CONNECTION, "attach", "", browser.attach = switch,
        "Attach to your running Chrome, Edge or Brave, once chrome://inspect/#remote-debugging is on. --user-data-dir says which"),
    field!(CONNECTION, "cdp-url", "URL", browser.cdp_url = parse::cdp_url, "Attach to the browser at this ws:// or http:// address, and launch none"),
    Setting::new(CONNECTION, "headers", "NAME:VALUE", "A header for each handshake with that browser, and for the cloud's API", parse::headers)
        .alias(&["header"])
        .structured()
        .repeated(),
    field!(CONNECTION, "use-cloud", "", browser.use_cloud = switch, "Attach to a new browser in Browser Use Cloud, and stop it at the end"),
    field!(CONNECTION, "cloud-browser-params", "JSON", browser.cloud_browser_params = parse::cloud_params,
        "The same, with profile_id, proxy_country_code, timeout or enable_recording")
        .structured(),
    field!(CONNECTION, "cloud-api-key", "KEY", browser.cloud_api_key = parse::line, "The cloud's key (else that in browser-use's cloud_auth.json)")
        .also(&["BROWSER_USE_API_KEY"]),
    field!(CONNECTION, "cloud-api-base-url", "URL", browser.cloud_api_base_url = parse::web_url, "The cloud's address (default https://api.browser-use.com)"),
    Setting::new(CONNECTION, "proxy", "JSON", "", parse::proxy_object).structured().repeated(),
    Setting::new(CONNECTION, "proxy-server", "URL", "Send every connection on through this HTTP or SOCKS5 proxy", |s, text| {
        s.upstream.set_server(text).map(|()| s.written.proxy_server = Some(text.into()))
    })
    .also(&["BROWSER_USE_PROXY_URL"]),
    Setting::new(CONNECTION, "proxy-bypass-list", "HOSTS", "Hosts that are dialled directly, and still vetted", |s, text| {
        text.split(';').flat_map(list).try_for_each(|entry| s.upstream.bypass(entry).map(|()| s.written.proxy_bypass.push(entry.into())))
    })
    .also(&["BROWSER_USE_NO_PROXY"])
    .repeated(),
    Setting::new(CONNECTION, "proxy-username", "NAME", "The name to give that proxy", |s, text| {
        put(&mut s.upstream.username, Ok(Some(text.into())))
    })
    .also(&["BROWSER_USE_PROXY_USERNAME"]),
    Setting::new(CONNECTION, "proxy-password", "PASSWORD", "The password to give it", |s, text| {
        s.written.proxy_password = Some(text.into());
        put(&mut s.upstream.password, Ok(Some(text.into())))
    })
    .also(&["BROWSER_USE_PROXY_PASSWORD"]),
    field!(CONNECTION, "proxy-dns", "", upstream.resolves = switch,
        "Hand it names and not addresses, and trust it with those it looks up"),
    Setting::new(CONNECTION, "resolve", "NAME=ADDRESS", "Use this address for a host name, or several in turn. The policy still vets each", resolve)
        .repeated(),
    field!(CONNECTION, "no-dns", "", resolver.fixed_only = switch,
        "Look up no host name but localhost and those given with --resolve"),

    field!(PAGES, "viewport", "WxH", browser.viewport = size, "The size of the page (default 1280x720)").structured(),
    field!(PAGES, "device-scale-factor", "N", browser.device_scale_factor = number(0.25..=4.0), "Device pixels to a CSS pixel (default 1)"),
    field!(PAGES, "no-viewport", "", browser.no_viewport = switch, "Let the page have the size of its window. Needs --headed or --cdp-url"),
    field!(PAGES, "screen", "WxH", browser.screen = size, "The size of the screen that pages see").structured(),
    field!(PAGES, "permissions", "NAMES", browser.permissions = parse::permissions,
        "What every page may use, or none (default notifications). clipboardReadWrite lets pages read the browser's clipboard")
        .structured(),
    field!(PAGES, "timeout", "SECONDS", timeout = seconds,
        "How long a step waits for its target or text (default 10 in a flow, 2 in a tool call)"),
    field!(PAGES, "navigation-timeout-ms", "MS", browser.navigation_timeout_ms = parse::millis, "How long a navigation may take to bring a page (default 20000)"),
    field!(PAGES, "network-request-timeout-ms", "MS", browser.network_request_timeout_ms = parse::millis,
        "A request that is open this long gives an event, and goes on (default 10000)"),
    field!(PAGES, "minimum-wait-page-load-time", "SECONDS", browser.minimum_wait_page_load_time = seconds,
        "A pause after each navigation and before each snapshot (default 0)"),
    field!(PAGES, "wait-for-network-idle-page-load-time", "SECONDS", browser.wait_for_network_idle_page_load_time = seconds,
        "How long the network must have been silent by then (default 0)"),
    field!(PAGES, "max-iframes", "N", browser.max_iframes = parse::within::<usize>(0, 1000), "How many frames are read (default 100)"),
    field!(PAGES, "max-iframe-depth", "N", browser.max_iframe_depth = parse::within::<usize>(0, 10), "How deep frames within frames are read (default 5)"),
    field!(PAGES, "interaction-highlight-color", "COLOR", browser.interaction_highlight_color = parse::colour,
        "The tint of what gets input, as #rrggbb, rgb(R, G, B) or a basic name (default rgb(255, 127, 39))"),
    field!(PAGES, "interaction-highlight-duration", "SECONDS", browser.interaction_highlight_duration = seconds, "How long it stays (default 1)"),
    field!(PAGES, "dom-highlight-elements", "", browser.dom_highlight_elements = switch, "Draw a box round each element of the latest snapshot"),

    field!(FILES, "downloads-path", "DIR", browser.downloads_path = path, "Where downloads go (default: downloads in the run's folder)")
        .alias(&["downloads-dir", "save-downloads-path"]),
    field!(FILES, "max-download-mb", "N", browser.max_download_mb = parse::within::<u64>(1, 1 << 20), "A larger download is cancelled and deleted (default 10240)"),
    field!(FILES, "storage-state-path", "FILE", browser.storage_state_path = parse::file,
        "Load cookies and web storage from this file, and save the session's changes to it at the end")
        .alias(&["storage-state"]),
    field!(FILES, "record-har-path", "FILE", browser.record_har_path = parse::file, "Record the requests as a HAR").alias(&["save-har-path"]),
    field!(FILES, "record-har-content", "MODE", browser.record_har_content = parse::choice::<HarContent>,
        "Its bodies: omit, embed, or attach as files (default embed)"),
    field!(FILES, "record-har-mode", "MODE", browser.record_har_mode = parse::choice::<HarMode>,
        "full, or minimal for only the requests to a frame's own origin (default full)"),
    field!(FILES, "record-video-dir", "DIR", browser.record_video_dir = path, "Record a video of each session into this folder").alias(&["save-recording-path"]),
    field!(FILES, "record-video-size", "WxH", browser.record_video_size = size, "Its size (default: that of the viewport)").structured(),
    field!(FILES, "record-video-framerate", "N", browser.record_video_framerate = parse::within::<u32>(1, 60), "Its pictures to a second (default 30)"),
    field!(FILES, "record-video-format", "FORMAT", browser.record_video_format = parse::choice::<VideoFormat>,
        "mp4 or webm, which need ffmpeg, or gif (default mp4)"),
    field!(FILES, "traces-dir", "DIR", browser.traces_dir = path, "Write each session's events and last page into this folder, as JSON").alias(&["trace-path"]),
    field!(FILES, "max-recording-mb", "N", browser.max_recording_mb = parse::within::<u64>(1, 1 << 20), "A HAR or a video ends at this size (default 1024)"),
];

fn trust_certificate(settings: &mut Settings, text: &str) -> Parsed<()> {
    list(text).try_for_each(|host| host.parse().map(|host| settings.browser.trusted_certificates.push(host)))
}

fn resolve(settings: &mut Settings, text: &str) -> Parsed<()> {
    list(text).try_for_each(|pair| {
        let (name, address) = pair.split_once('=').ok_or("write it like shop.test=127.0.0.1")?;
        let site = Site::new(name.trim(), 0).ok_or(format!("{} is not a host name", Quoted(name)))?;
        let address = address.trim().parse().map_err(|_| format!("{} is not an IP address", Quoted(address)))?;
        settings.resolver.fix(site.host.to_string(), address);
        Ok(())
    })
}
