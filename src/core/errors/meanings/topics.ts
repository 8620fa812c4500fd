import type { Meaning } from "./meaning";

/** What can be said if only the subject is known. */
export const TOPICS: readonly Meaning[] = [
  {
    of: ["template"],
    culprit: "unknown",
    cause: "The server could not read the chat template, or could not apply it to the request.",
    fix: "The server's template engine may lack a feature that the template uses. Otherwise compare the roles, the content and the tools of the request with what the template expects.",
  },
  {
    of: ["usage"],
    when: "accepted",
    cause: "The failure concerns the token usage.",
    fix: "Look at the usage in the response. Most chunks of a stream have none, and many servers send no details.",
  },
  {
    of: ["call", "arguments", "callName", "callId", "result"],
    when: "accepted",
    cause: "The failure concerns a tool call.",
    fix: "Look at the call's deltas in the response, and at how the next request sends the call back.",
  },
  {
    of: ["reasoning"],
    when: "accepted",
    cause: "The failure concerns the model's reasoning.",
    fix: "Look at the field in which the reasoning arrives, at whether any content follows it, and at how the next request sends it back.",
  },
  {
    of: ["format"],
    when: "accepted",
    cause: "The failure concerns structured output.",
    fix: "Check that the server accepts the request's response format, and that the content of the response has that format.",
  },
  {
    of: ["stream", "block"],
    when: "accepted",
    cause: "The failure came while a stream was handled.",
    fix: "Look at the last events before it, and try the same request without streaming.",
  },
];
