//! Excluded directories and forgotten sessions stay out.
