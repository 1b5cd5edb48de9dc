//! One local memory for every coding agent on a machine.
