//! Which session wrote a line or a commit.
