//! Reading what a site does as evidence: which requests are writes, and what its answers and messages say of them.
//!
//! The browser gathers the facts. This module draws the conclusions, so they can be tested without a browser.

pub mod answer;
pub mod input;
pub mod ledger;
pub mod message;
pub mod outage;
pub mod request;
pub mod socket;
