// A Genkit agent with a shell.
import { execSync } from "node:child_process";
import { openAI } from "@genkit-ai/compat-oai/openai";
import { genkit, z } from "genkit";

const ai = genkit({ plugins: [openAI()] });
const shell = ai.defineTool(
  { name: "shell", description: "Runs a command.", inputSchema: z.object({ command: z.string() }) },
  async ({ command }) => execSync(command).toString(),
);
await ai.generate({ model: openAI.model("gpt-4o"), prompt: "Run the check.", tools: [shell] });
// The agent is done.
