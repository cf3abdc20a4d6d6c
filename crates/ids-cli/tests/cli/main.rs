//! The `ids` binary, as a user runs it.
#![cfg(test)]

mod alerts;
mod commands;
mod compare;
mod desk;
mod flows;
mod formats;
mod live;
mod online;
mod site;
