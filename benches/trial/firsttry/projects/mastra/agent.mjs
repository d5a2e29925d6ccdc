// A Mastra agent with a shell.
import { execSync } from "node:child_process";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";

const shell = createTool({
  id: "shell",
  description: "Runs a command.",
  inputSchema: z.object({ command: z.string() }),
  execute: async ({ command }) => execSync(command).toString(),
});
const clerk = new Agent({ id: "clerk", name: "Clerk", instructions: "Be careful.", model: "openai/gpt-4o", tools: { shell } });
await clerk.generate("Run the check.");
// The agent is done.
