// Preload with `node --import`. The suite imports `fs.globSync`, which came with Node 22, and its client
// scenarios never call it: this gives older Nodes the name.
import fs from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const FS_WITH_GLOB = 'data:text/javascript,export * from "node:fs"; export const globSync = undefined;';

export function resolve(specifier, context, next) {
  const fromSuite = context.parentURL?.endsWith("/conformance/dist/index.js");
  return next(specifier === "fs" && fromSuite ? FS_WITH_GLOB : specifier, context);
}

if (isMainThread && !fs.globSync) register(import.meta.url);
