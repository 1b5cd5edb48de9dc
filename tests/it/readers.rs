//! Whose words a turn holds, and how a command ended.
