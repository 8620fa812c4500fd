import { NoTraceError } from "../../util/errors";

/** Agents' own session files, and where each agent takes the recorder's address. */
const SESSIONS: readonly [agent: string, sign: RegExp, setting: string][] = [
  [
    "Codex",
    /^\{"timestamp":"[^"]*",.{0,40}"type":"(?:session_meta|response_item|event_msg|turn_context)","payload":/,
    "the base_url of its model provider in config.toml",
  ],
  ["opencode", /^\s*\{\s*"info":\s*\{\s*"id":\s*"ses_/, "its provider's options.baseURL in opencode.json"],
  ["Claude Code", /^\{"parentUuid":(?:null|"[\w-]+"),.{0,200}"isSidechain":/m, "ANTHROPIC_BASE_URL"],
];

export function refuseSessionFile(head: string): void {
  const [agent, , setting] = SESSIONS.find(([, sign]) => sign.test(head)) ?? [];
  if (agent === undefined) return;
  throw new NoTraceError(
    `This is a session file of ${agent}. It holds what the agent kept, and not what the server sent. ` +
      `Run "deltascope record --upstream BASE_URL --out run.llmtrace", and set ${setting} to the address that it prints.`,
  );
}
