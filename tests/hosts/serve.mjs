// Drives the Node example with lines of JSON: a root opens a session, and a tool calls it.

import { createInterface } from "node:readline";
import { call, open, text } from "./workspace.js";

let session;
for await (const line of createInterface({ input: process.stdin })) {
  const { root, dialect, tool, args } = JSON.parse(line);
  if (root) {
    session = await open(root, dialect, (options) => options.setTools(["all"]));
    console.log("null");
    continue;
  }
  const reply = await call(session, tool, args, () => ({ tag: "accept" }));
  const media = reply.parts.filter((part) => part.tag !== "text");
  const pairs = media.map(({ val }) => [val.mimeType, val.data]);
  console.log(JSON.stringify([reply.isError, text(reply), pairs]));
}
