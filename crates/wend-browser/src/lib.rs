//! Drives Chromium over CDP. A [`Browser`] has [`Context`]s, a context's current tab is a [`Page`], and an [`Element`]
//! is a handle into one of the page's frames.
//!
//! This crate is an internal part of `wend-agent`, which holds the promised API.

mod act;
mod browser;
pub mod browser_use;
mod capture;
mod cdp;
mod certificates;
mod cloud;
mod context;
mod discover;
mod egress;
mod element;
mod emulation;
mod error;
mod foreign_targets;
mod frame;
mod gate;
mod har;
mod health;
mod held_sockets;
mod highlight;
mod install;
mod journal;
mod launch;
mod locate;
mod log;
mod log_reader;
mod observe;
pub mod options;
mod page;
mod permissions;
mod points;
mod pool;
mod print;
mod profile;
mod programs;
mod protocol;
mod proxy;
mod recorder;
mod records;
mod remote;
mod request;
mod router;
mod script;
mod secret_commands;
mod secrets;
mod settle;
mod setup;
mod shown_pdf;
mod state;
mod storage;
mod storage_state;
mod switches;
mod table;
mod tabs;
mod unpack;
mod user_browser;
mod user_profile;
mod video;
mod web;
mod write_hold;
mod writes;

pub use act::{ChangedField, Op, PageToolCall, PageToolOutcome, PageTools, Prepared, Typing};
pub use browser::{Browser, Endpoint};
pub use cloud::stop as stop_cloud_browser;
pub use context::Context;
pub use discover::find_browser;
pub use egress::{Resolver, Upstream};
pub use element::{
    Branch, Chip, DropdownOption, DropdownOptions, Element, Files, Listing, Markup, Section, ShownChoice,
};
pub use error::{CloudError, Error, Loss, Obstacle, Result};
pub use gate::Mocks;
pub use install::install;
pub use journal::{Event, Journal, RECENT_EVENTS};
pub use log::LogKind;
pub use log_reader::Logs;
pub use observe::Scope;
pub use options::Options;
pub use page::Page;
pub use pool::ContextPool;
pub use print::{Paper, PdfOptions};
pub use recorder::Recorder;
pub use request::{HttpAnswer, HttpRequest, Requests};
pub use script::call::ListElements;
pub use script::types::{
    ChangeScope, FieldInfo, InputOutcome, Kind, LinkInfo, NativeOption, OptionState, PageMetrics, Prose, TextReceipt,
};
pub use secret_commands::fetch_secret;
pub use settle::{Before, Settled};
pub use state::{ContextOptions, Mock, WriteIntent, navigation_facts};
pub use storage_state::{StorageChanges, StorageState};
pub use switches::{vet_dropped_switch, vet_switch};
pub use table::{CellState, TableInfo, TableRows};
pub use tabs::TabInfo;
pub use unpack::serve_unpacking;
pub use user_browser::{AttachRequest, UserBrowserError};
pub use write_hold::{WriteHold, WriteRule};
pub use writes::Writes;
