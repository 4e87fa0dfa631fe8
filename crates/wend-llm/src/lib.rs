//! Talking to models: the provider table, the five wire formats, schemas, prices, grounding and the local server.
//!
//! A [`Choice`] is what the operator said. [`Models::connect`] turns it into a model for each [`Role`], which answers
//! a [`Question`] with a [`Completion`].
//!
//! This crate is an internal part of `wend-agent`, which holds the promised API.

mod capabilities;
mod choice;
mod completion;
mod endpoint;
mod error;
mod extract;
mod failure;
mod generation;
mod grounding;
mod http;
mod images;
mod llama_server;
mod local;
mod model;
mod models;
mod overrides;
mod picture;
mod prices;
mod provider;
mod question;
mod remedy;
mod retry;
mod sampling;
mod schema;
mod transport;
mod wire;

pub use choice::{Choice, Coordinates, Effort, Environment, Mode, OpenAiApi, Role, Sampling, ThinkingLevel};
pub use completion::{Completion, Cost, Price, Unusable, Usage};
pub use error::Error;
pub use grounding::GroundingResult;
pub use images::Image;
pub use model::Model;
pub use models::Models;
pub use overrides::ModelOverride;
pub use picture::Picture;
pub use provider::current_models;
pub use question::{Part, Question};
pub use schema::Schema;
pub use secrecy::SecretString;
pub use wend_core::usage::Detail;
