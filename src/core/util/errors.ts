/** A failure that the user can act on. Its message names the cause and, where possible, the fix. */
export class UserError extends Error {}

/** The file is readable, but it is not a trace. */
export class NoTraceError extends UserError {}

let log = { name: "standard error", write: (stack: string): void => console.error(stack) };

/** Sends the stacks of internal errors somewhere other than standard error. */
export function setErrorLog(name: string, write: (stack: string) => void): void {
  log = { name, write };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message to show for any error. A bug in Deltascope is labelled as one, and its stack is logged. */
export function describeError(error: unknown): string {
  // The operating system's errors, such as a missing file, have a `syscall`.
  if (!(error instanceof Error) || error instanceof UserError || "syscall" in error) return messageOf(error);
  log.write(error.stack ?? error.message);
  return `Deltascope hit an internal error: ${error.message}. Please report it with the stack in ${log.name}.`;
}
