//! Wiring deja into agents, and taking it out again.
