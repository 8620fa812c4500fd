/** How a request's history differs from the answer that it continues. */
export interface Change {
  kind: "call-dropped" | "call-altered" | "arguments-altered" | "reasoning-dropped" | "reasoning-altered";
  message: string;
  /** The client had good reason, or most servers will not mind. */
  isMild?: boolean;
}

/** An exchange's place in a conversation. */
export interface Turn {
  /** From 1, in order of first request. */
  conversation: number;
  /** From 1. Retries and branches share a number. */
  number: number;
  changes: readonly Change[];
}
