// All that is used of the SDK. The build keeps this module apart, so that no other protocol pays for it.
export { client, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
