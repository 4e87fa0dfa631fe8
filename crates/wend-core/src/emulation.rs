//! What a session's pages are told of their device, their user and their network.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Quoted, clip, fold, quoted_list};

/// The device that stands for the operator's own viewport, with a mouse.
const DESKTOP: &str = "desktop";
/// The locale or time zone that stands for the browser's own.
const DEFAULT: &str = "default";
const SIDES: std::ops::RangeInclusive<u32> = 100..=8000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColorScheme {
    Light,
    Dark,
}

/// A phone or a tablet. Each has a touch screen and no mouse.
#[derive(Debug, PartialEq)]
pub struct Device {
    pub name: &'static str,
    /// What its browser leaves to the page, in CSS pixels.
    pub viewport: (u32, u32),
    pub scale: f64,
    system: System,
}

#[derive(Debug, PartialEq)]
enum System {
    Iphone,
    Ipad,
    Android,
}

#[rustfmt::skip]
static DEVICES: [Device; 8] = [
    Device { name: "iPhone SE", viewport: (375, 553), scale: 2.0, system: System::Iphone },
    Device { name: "iPhone 14", viewport: (390, 664), scale: 3.0, system: System::Iphone },
    Device { name: "iPhone 15", viewport: (393, 659), scale: 3.0, system: System::Iphone },
    Device { name: "iPhone 15 Pro Max", viewport: (430, 739), scale: 3.0, system: System::Iphone },
    Device { name: "Pixel 7", viewport: (412, 839), scale: 2.625, system: System::Android },
    Device { name: "Galaxy S24", viewport: (360, 780), scale: 3.0, system: System::Android },
    Device { name: "iPad Mini", viewport: (768, 1024), scale: 2.0, system: System::Ipad },
    Device { name: "iPad Pro 11", viewport: (834, 1194), scale: 2.0, system: System::Ipad },
];

impl Device {
    /// `None` for the desktop.
    fn named(name: &str) -> Result<Option<&'static Self>, String> {
        let found = DEVICES.iter().find(|device| fold(device.name) == fold(name));
        if found.is_some() || fold(name) == DESKTOP {
            return Ok(found);
        }
        let names: Vec<_> = DEVICES.iter().map(|device| device.name).chain([DESKTOP]).collect();
        Err(format!("there is no device {}. Give a viewport, or one of: {}", shown(name), quoted_list(&names, 20)))
    }

    /// The device's user agent. `own` is the session's, whose last word is wend's token.
    pub fn user_agent(&self, own: &str) -> String {
        let token = own.rsplit(' ').next().unwrap_or_default();
        let safari = |system| {
            format!("Mozilla/5.0 ({system} 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5")
                + " Mobile/15E148 Safari/604.1"
        };
        let agent = match self.system {
            System::Iphone => safari("iPhone; CPU iPhone OS"),
            System::Ipad => safari("iPad; CPU OS"),
            System::Android => {
                let chrome = own.split(' ').find(|word| word.contains("Chrome/")).unwrap_or("Chrome");
                format!("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) {chrome}")
                    + " Mobile Safari/537.36"
            }
        };
        format!("{agent} {token}")
    }
}

fn shown(text: &str) -> String {
    Quoted(&clip(text, 40)).to_string()
}

/// The default leaves everything as the operator has set it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Emulation {
    pub device: Option<&'static Device>,
    pub viewport: Option<(u32, u32)>,
    pub color_scheme: Option<ColorScheme>,
    pub offline: bool,
    pub locale: Option<String>,
    pub timezone: Option<String>,
}

/// The arguments of one `emulate` step. What it leaves out stays as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Changes<'a> {
    pub device: Option<&'a str>,
    pub viewport: Option<&'a str>,
    pub color_scheme: Option<ColorScheme>,
    pub offline: Option<bool>,
    pub locale: Option<&'a str>,
    pub timezone: Option<&'a str>,
}

impl Emulation {
    /// Only the browser knows whether a time zone exists.
    pub fn with(mut self, changes: Changes<'_>) -> Result<Self, String> {
        if changes == Changes::default() {
            return Err("emulate needs a device, viewport, color scheme, locale, timezone or offline, as in: \
                        emulate device \"iPhone 15\" color-scheme dark"
                .into());
        }
        let unless_default = |text: &str| Some(text.trim().to_owned()).filter(|text| fold(text) != DEFAULT);
        if let Some(name) = changes.device {
            (self.device, self.viewport) = (Device::named(name)?, None);
        }
        if let Some(size) = changes.viewport {
            self.viewport = Some(read_size(size)?);
        }
        if let Some(locale) = changes.locale {
            self.locale = unless_default(&locale.replace('_', "-"));
            let is_tag = |tag: &String| regex!(r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$").is_match(tag);
            if !self.locale.as_ref().is_none_or(is_tag) {
                return Err(format!("{} is not a locale. Write it like de-DE, or default", shown(locale)));
            }
        }
        if let Some(zone) = changes.timezone {
            self.timezone = unless_default(zone);
            if !self.timezone.as_ref().is_none_or(|zone| regex!(r"^[\w/+:-]{1,40}$").is_match(zone)) {
                return Err(unknown_timezone(zone));
            }
        }
        self.color_scheme = changes.color_scheme.or(self.color_scheme);
        self.offline = changes.offline.unwrap_or(self.offline);
        Ok(self)
    }

    /// The size of the page, unless that is the operator's.
    pub fn size(&self) -> Option<(u32, u32)> {
        self.viewport.or(self.device.map(|device| device.viewport))
    }
}

pub fn unknown_timezone(zone: &str) -> String {
    format!("{} is not a time zone. Write it like Europe/Berlin, or default", shown(zone))
}

fn read_size(text: &str) -> Result<(u32, u32), String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| SIDES.contains(side));
    let size = text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| side(width).zip(side(height)));
    let (least, most) = (SIDES.start(), SIDES.end());
    size.ok_or_else(|| format!("{} is not a viewport. Write it like 390x844, each from {least} to {most}", shown(text)))
}

impl Display for Emulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            Some(self.device.map_or(DESKTOP.into(), |device| format!("{} with touch", device.name))),
            self.size().map(|(width, height)| format!("{width}x{height}")),
            self.color_scheme.map(|scheme| if scheme == ColorScheme::Dark { "dark" } else { "light" }.into()),
            self.locale.clone(),
            self.timezone.clone(),
            self.offline.then(|| "offline".into()),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
