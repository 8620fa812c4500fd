import { join } from "node:path";
import { startCodeServer } from "../../scripts/rig/code-server.mjs";
import { ROOT } from "../../scripts/rig/system.mjs";

/** One editor for all browser tests, with the packaged extension installed as a user would. */
export default async function setup({ provide }) {
  const server = await startCodeServer({ vsix: join(ROOT, "deltascope.vsix") });
  provide("editorUrl", server.url);
  provide("editorHome", server.home);
  return server.stop;
}
