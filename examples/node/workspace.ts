// A rootbound session under jco. The shim, not a sandbox, keeps it inside the root.

import { readFile, realpath } from "node:fs/promises";
import { WASIShim } from "@bytecodealliance/preview2-shim/instantiation";
import type {
  Answer,
  Decision,
  Options,
  Proposal,
  Reply,
  Session,
} from "./generated/interfaces/rootbound-fs-session.js";
import { type ImportObject, instantiate } from "./generated/rootbound.js";

export type Approver = (proposal: Proposal) => Decision | Promise<Decision>;

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Compiles each core module once, for all sessions. */
function coreModule(name: string): Promise<WebAssembly.Module> {
  const url = new URL(`generated/${name}`, import.meta.url);
  const module = modules.get(name) ?? readFile(url).then((bytes) => WebAssembly.compile(bytes));
  modules.set(name, module);
  return module;
}

/** Starts an instance that is granted `root` and nothing else. `configure` may set options. */
export async function open(
  root: string,
  dialect: string,
  configure?: (options: Options) => void,
): Promise<Session> {
  const path = await realpath(root);
  // The shim grants the environment and the network unless it is told not to.
  const shim = new WASIShim({
    sandbox: { preopens: { [path]: path }, env: {}, enableNetwork: false },
    performance: { mainThreadFilesystem: true },
  });
  // jco types the imports with their versions, and looks them up without.
  const imports = shim.getImportObject() as unknown as ImportObject;
  const { session } = await instantiate(coreModule, imports);
  const options = new session.Options(dialect);
  configure?.(options);
  return session.Session.open(options);
}

/** Runs one tool call to its end. `approve` sees each change before it is written. */
export async function call(
  session: Session,
  tool: string,
  args: unknown,
  approve: Approver,
): Promise<Reply> {
  let step = session.call(tool, JSON.stringify(args), "ask");
  while (step.tag === "paused") {
    const { call: id, request } = step.val;
    const answer: Answer =
      request.tag === "approve"
        ? { tag: "decision", val: await approve(request.val) }
        : { tag: "cancel" };
    step = session.resume(id, answer);
  }
  return step.val;
}

/** The text parts of a reply. The others are media. */
export function text(reply: Reply): string {
  return reply.parts.flatMap((part) => (part.tag === "text" ? [part.val] : [])).join("\n");
}
