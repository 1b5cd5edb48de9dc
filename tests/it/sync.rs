//! Machines in step through a folder.
