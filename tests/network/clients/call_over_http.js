// As call_over_http.py, with the Node client.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main() {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(process.env.MCP_URL)));
  await client.listTools();
  for (const step of process.argv.slice(2)) {
    if (step === "resource") await client.readResource({ uri: "note://1" });
    else await client.callTool({ name: step, arguments: {} });
  }
  await client.close();
}

main();
