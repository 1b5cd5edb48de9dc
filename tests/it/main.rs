//! Tests through the binary, as one program so that it is linked once.

mod blame;
mod databases;
mod documents;
mod exclusion;
mod faults;
mod fixtures;
mod fuzz;
mod hosts;
mod install;
mod layers;
mod lines;
mod locations;
mod masking;
mod namesakes;
mod people;
mod pipeline;
mod projects;
mod readers;
mod recall;
mod recap;
mod snapshots;
mod subagents;
mod support;
mod sync;
mod untidy;
mod views;
