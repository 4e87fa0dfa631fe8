//! What the operator has chosen about the browser. The fields have the names of browser-use's profile, and serialize as
//! one.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use url::Url;
use wend_core::policy::SitePattern;

/// Frames beyond these limits are listed, but not read. The operator may set others.
pub(crate) const MAX_FRAMES: usize = 100;
pub(crate) const MAX_DEPTH: usize = 5;

wend_core::with_defaults! {
    #[derive(Clone, Serialize)]
    pub struct Options {
        pub executable_path: Option<PathBuf>,
        pub channel: Option<Channel>,
        pub auto_download: bool,
        pub browser_cache: Option<PathBuf>,
        pub browser_versions_url: Option<Url>,
        pub headless: bool = true,
        pub devtools: bool,
        pub chromium_sandbox: bool = true,
        pub user_data_dir: Option<PathBuf>,
        pub profile_directory: String = "Default".into(),
        pub isolated: bool,
        pub remote_debugging_port: Option<u16>,
        pub args: Vec<String>,
        pub env: BTreeMap<String, String>,
        pub ignore_default_args: Ignored = Ignored::These(Vec::new()),
        pub user_agent: Option<String>,
        pub disable_security: bool,
        /// The hosts whose own certificates are accepted. browser-use has no such option.
        #[serde(skip)]
        pub trusted_certificates: Vec<SitePattern>,
        pub deterministic_rendering: bool,
        pub keep_alive: bool,

        /// browser-use has no such field.
        #[serde(skip)]
        pub attach: bool,
        pub cdp_url: Option<Url>,
        pub headers: BTreeMap<String, String>,
        pub use_cloud: bool,
        pub cloud_browser_params: Option<CloudParams>,
        pub cloud_api_key: Option<String>,
        pub cloud_api_base_url: Option<Url>,

        pub window_size: Option<Size>,
        pub screen: Option<Size>,
        pub window_position: Position,
        /// In CSS pixels.
        pub viewport: Size = Size { width: 1280, height: 720 },
        pub device_scale_factor: f64 = 1.0,
        pub no_viewport: bool,
        /// `None` leaves it to wend.
        pub permissions: Option<Vec<String>>,

        pub browser_start_timeout_ms: Millis = Millis(Duration::from_secs(30)),
        pub command_timeout_ms: Millis = Millis(Duration::from_secs(30)),
        pub navigation_timeout_ms: Millis = Millis(Duration::from_secs(20)),
        pub network_request_timeout_ms: Millis = Millis(Duration::from_secs(10)),
        pub minimum_wait_page_load_time: Seconds = Seconds(Duration::ZERO),
        pub wait_for_network_idle_page_load_time: Seconds = Seconds(Duration::ZERO),

        pub cross_origin_iframes: bool = true,
        pub max_iframes: usize = MAX_FRAMES,
        pub max_iframe_depth: usize = MAX_DEPTH,
        pub paint_order_filtering: bool = true,
        pub highlight_elements: bool = true,
        pub interaction_highlight_color: Colour = Colour([255, 127, 39]),
        pub interaction_highlight_duration: Seconds = Seconds(Duration::from_secs(1)),
        pub dom_highlight_elements: bool,
        pub filter_highlight_ids: bool = true,

        pub accept_downloads: bool = true,
        pub auto_download_pdfs: bool = true,
        pub downloads_path: Option<PathBuf>,
        pub storage_state_path: Option<PathBuf>,
        pub record_har_path: Option<PathBuf>,
        pub record_har_content: HarContent = HarContent::Embed,
        pub record_har_mode: HarMode = HarMode::Full,
        pub record_video_dir: Option<PathBuf>,
        pub record_video_size: Option<Size>,
        pub record_video_framerate: u32 = 30,
        pub record_video_format: VideoFormat = VideoFormat::Mp4,
        pub traces_dir: Option<PathBuf>,
        pub max_recording_mb: u64 = 1024,
        pub max_download_mb: u64 = 10_240,
    }
}

/// An address, a header or a variable may hold a key.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").finish_non_exhaustive()
    }
}

impl Options {
    /// Finds options that contradict each other.
    pub fn check(&self) -> Result<(), &'static str> {
        let is_launched_headless = self.headless && !self.is_attached();
        match () {
            () if self.devtools && is_launched_headless => Err("devtools needs a window. Add --headed"),
            () if self.no_viewport && is_launched_headless => {
                Err("no-viewport takes the size of the window, and there is none. Add --headed, or use --viewport")
            }
            () if self.cdp_url.is_some() && self.is_in_cloud() => {
                Err("cdp-url and use-cloud each name a browser. Give only one")
            }
            () if self.attach && (self.cdp_url.is_some() || self.is_in_cloud()) => {
                Err("attach finds a browser by itself. Leave out cdp-url and use-cloud")
            }
            () => Ok(()),
        }
    }

    pub fn is_in_cloud(&self) -> bool {
        self.use_cloud || self.cloud_browser_params.is_some()
    }

    pub fn is_attached(&self) -> bool {
        self.is_users_browser() || self.is_in_cloud()
    }

    /// The browser was running before wend, and may be a person's own.
    pub fn is_users_browser(&self) -> bool {
        self.attach || self.cdp_url.is_some()
    }

    /// The browser has cookies and storage that outlast a session, and the first session is to use them.
    pub fn shares_profile(&self) -> bool {
        !self.isolated && (self.is_attached() || self.user_data_dir.is_some())
    }

    pub fn records(&self) -> bool {
        self.record_har_path.is_some() || self.record_video_dir.is_some() || self.traces_dir.is_some()
    }

    pub(crate) fn max_download_bytes(&self) -> u64 {
        self.max_download_mb << 20
    }

    pub(crate) fn max_recording_bytes(&self) -> u64 {
        self.max_recording_mb << 20
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    Chromium,
    Chrome,
    ChromeBeta,
    ChromeDev,
    ChromeCanary,
    Msedge,
    MsedgeBeta,
    MsedgeDev,
    MsedgeCanary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HarContent {
    Omit,
    Embed,
    Attach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HarMode {
    Full,
    Minimal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VideoFormat {
    Mp4,
    Webm,
    Gif,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// browser-use writes a position as a size.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Position {
    #[serde(rename = "width")]
    pub x: i32,
    #[serde(rename = "height")]
    pub y: i32,
}

/// Which switches of the baseline are dropped.
#[derive(Debug, Clone)]
pub enum Ignored {
    All,
    These(Vec<String>),
}

impl Serialize for Ignored {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::All => to.serialize_bool(true),
            Self::These(switches) => switches.serialize(to),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Millis(pub Duration);

impl Serialize for Millis {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(self.0.as_millis() as u64)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Seconds(pub Duration);

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Self(duration)
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(self.0.as_secs_f64())
    }
}

/// Red, green and blue.
#[derive(Debug, Clone, Copy)]
pub struct Colour(pub [u8; 3]);

impl Serialize for Colour {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let [red, green, blue] = self.0;
        to.serialize_str(&format!("rgb({red}, {green}, {blue})"))
    }
}

/// The body of the request that creates a cloud browser.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloudParams {
    #[serde(alias = "cloud_profile_id", skip_serializing_if = "Option::is_none")]
    profile_id: Option<String>,
    /// Left out, it is the service's default. Null is no proxy.
    #[serde(alias = "cloud_proxy_country_code", default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    proxy_country_code: Option<Option<String>>,
    #[serde(alias = "cloud_timeout", skip_serializing_if = "Option::is_none")]
    timeout: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enable_recording: Option<bool>,
}

fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(from).map(Some)
}
