//! Drives the course tool as a student and an author would.

#![cfg(feature = "cli")]

mod audit;
mod checking;
mod folder;
mod installing;
mod workspaces;
