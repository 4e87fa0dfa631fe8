//! The arguments that say where the pointer goes and which keys are held. Every way in writes them as a text.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::keys::{ALT, CONTROL, META, SHIFT, modifier_named};
use crate::text::{Quoted, clip};

const MAX_PATH_POINTS: usize = 200;
/// No page is larger, in CSS pixels.
const MAX_COORDINATE: f64 = 1e8;

/// `X,Y` in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Offset(pub f64, pub f64);

/// `X,Y X,Y…`: from two points up.
#[derive(Debug, Clone, PartialEq)]
pub struct Stroke(pub Vec<Offset>);

/// `X,Y,WIDTH,HEIGHT` in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Region {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// `Control+Shift`, as a sum of [`ALT`], [`CONTROL`], [`META`] and [`SHIFT`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Modifiers(pub u8);

/// Makes each type a string to serde and in schemas.
macro_rules! written_as_text {
    ($($name:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" })
            }
        }
    )*};
}

written_as_text!(Offset, Stroke, Region, Modifiers);

/// The numbers between commas and spaces. There are none if anything else stands there.
fn numbers(text: &str) -> Vec<f64> {
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| number.abs() < MAX_COORDINATE);
    words.map(number).collect::<Option<_>>().unwrap_or_default()
}

fn malformed(text: &str, form: &str) -> String {
    format!("{} is not {form}", Quoted(&clip(text, 40)))
}

impl FromStr for Offset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match numbers(text)[..] {
            [x, y] => Ok(Self(x, y)),
            _ => Err(malformed(text, "X,Y in pixels, such as 120,40")),
        }
    }
}

impl FromStr for Stroke {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match numbers(text).as_chunks() {
            (pairs, []) if (2..=MAX_PATH_POINTS).contains(&pairs.len()) => {
                Ok(Self(pairs.iter().map(|&[x, y]| Offset(x, y)).collect()))
            }
            _ => Err(malformed(text, &format!("a path of 2 to {MAX_PATH_POINTS} points, such as 10,10 80,40 150,10"))),
        }
    }
}

impl FromStr for Region {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match numbers(text)[..] {
            [x, y, width, height] if x.min(y) >= 0.0 && width.min(height) >= 1.0 => Ok(Self { x, y, width, height }),
            _ => Err(malformed(text, "X,Y,WIDTH,HEIGHT in pixels, such as 0,0,400,300")),
        }
    }
}

impl FromStr for Modifiers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bits = text.split(['+', ',']).try_fold(0, |bits, name| Some(bits | modifier_named(name)?));
        bits.map(Self).ok_or_else(|| malformed(text, "Shift, Control, Alt or Meta, or several as in Control+Shift"))
    }
}

impl Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.0, self.1)
    }
}

impl Display for Stroke {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

impl Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [(CONTROL, "Control"), (META, "Meta"), (ALT, "Alt"), (SHIFT, "Shift")];
        let held: Vec<_> = all.into_iter().filter(|(bit, _)| self.0 & bit != 0).map(|(_, name)| name).collect();
        f.write_str(&held.join("+"))
    }
}
