// All that is used of the SDK. The build keeps this module apart, so that no other command pays for it.
export { Server } from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";
