//! The command line and MCP server of rootbound, for any host.
