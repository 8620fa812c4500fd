/** A failure whose message is written for the user: it names the cause and, where it can, the cure. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A file is not broken, only something else than a trace. */
export class NoTraceError extends UserError {}
