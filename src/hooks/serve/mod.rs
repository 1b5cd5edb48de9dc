//! Answering running agents.
