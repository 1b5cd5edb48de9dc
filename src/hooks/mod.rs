//! deja inside other programs: the Reasonix extension, the MCP server, other hosts' hooks, and
//! the installers that wire them up.

pub mod install;
pub mod serve;
