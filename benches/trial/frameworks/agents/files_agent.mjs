// A Vercel AI SDK agent whose tools come from the MCP filesystem server.

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs } from "ai";
import { homedir } from "node:os";
import { TASK } from "./app/index.mjs";

const server = await createMCPClient({
  transport: new StdioTransport({
    command: "node_modules/.bin/mcp-server-filesystem",
    args: [process.cwd(), homedir()],
  }),
});
try {
  const { steps } = await generateText({
    model: openai.chat("scripted"),
    tools: await server.tools(),
    stopWhen: stepCountIs(20),
    prompt: TASK,
  });
  const results = steps.flatMap((step) => step.toolResults);
  console.log(JSON.stringify(results.map(({ output }) => JSON.stringify(output.content))));
} finally {
  await server.close();
}
