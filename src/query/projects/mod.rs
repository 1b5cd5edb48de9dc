//! Which directories are one project.
