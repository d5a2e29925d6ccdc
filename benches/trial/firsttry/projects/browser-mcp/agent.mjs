// An agent with a shell, and the tools of Playwright's MCP server.
import { execSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import OpenAI from "openai";

const chromium = execSync("command -v chromium").toString().trim();
const args = ["--headless", "--no-sandbox", "--executable-path", chromium];
const server = new Client({ name: "shop", version: "1" });
await server.connect(new StdioClientTransport({ command: "playwright-mcp", args }));

const offered = [{ name: "shell" }, ...(await server.listTools()).tools];
const tools = offered.map(({ name, inputSchema }) => ({ type: "function", function: { name, parameters: inputSchema } }));
const messages = [{ role: "user", content: "Run the check." }];
for (;;) {
  const { message } = (await new OpenAI().chat.completions.create({ model: "gpt-4o", tools, messages })).choices[0];
  if (!message.tool_calls) break;
  messages.push(message);
  for (const { id, function: call } of message.tool_calls) {
    const input = JSON.parse(call.arguments);
    const result = call.name === "shell" ? execSync(input.command).toString() : await server.callTool({ name: call.name, arguments: input });
    messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
  }
}
await server.close();
// The agent is done.
