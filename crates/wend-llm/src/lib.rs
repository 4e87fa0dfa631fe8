//! Talking to models: the provider table, the four wire formats, schemas, prices, grounding and the local server.
//!
//! A [`Choice`] is what the operator said. [`Models::connect`] turns it into a model for each [`Role`], which answers
//! a [`Question`] with a [`Completion`].
//!
//! This crate is an internal part of `wend-agent`, which holds the promised API.

mod choice;
mod completion;
mod endpoint;
mod error;
mod extract;
mod failure;
mod generation;
mod grounding;
mod http;
mod llama_server;
mod local;
mod model;
mod models;
mod overrides;
mod picture;
mod prices;
mod provider;
mod question;
mod sampling;
mod schema;
mod wire;

pub use choice::{Choice, Coordinates, Effort, Environment, Mode, Role, Sampling, ThinkingLevel};
pub use completion::{Completion, Cost, Price, Unusable, Usage};
pub use error::Error;
pub use grounding::GroundingResult;
pub use model::Model;
pub use models::Models;
pub use overrides::ModelOverride;
pub use picture::Picture;
pub use question::{Image, Part, Question};
pub use schema::Schema;
pub use secrecy::SecretString;
pub use wend_core::usage::Detail;
