// Reads a file, then replaces text in it if the user agrees: node main.js ROOT FILE OLD NEW

import { createInterface } from "node:readline";
import { type Approver, call, open, text } from "./workspace.js";

const [root, file, before, after] = process.argv.slice(2);
if (root === undefined || after === undefined) {
  console.error("usage: node main.js ROOT FILE OLD NEW");
  process.exit(2);
}

const ask: Approver = async ({ diff }) => {
  process.stdout.write(`${diff}\nApply? [y/N] `);
  const input = createInterface({ input: process.stdin });
  const { value: answer } = await input[Symbol.asyncIterator]().next();
  input.close();
  return { tag: answer === "y" ? "accept" : "decline" };
};

const session = await open(root, "qwen");
console.log("Tools:", ...session.declarations().map((tool) => tool.name));

for (const [tool, args] of [
  ["read_file", { file_path: file }],
  ["edit", { file_path: file, old_string: before, new_string: after }],
] as const) {
  const reply = await call(session, tool, args, ask);
  console.log(text(reply));
  if (reply.isError) {
    process.exitCode = 1;
    break;
  }
}
