import type { RequestRecord } from "../../http";
import type { JsonObject } from "../../json/values";
import { findNamedSecrets } from "../../redact/policy";
import { Redactor } from "../../redact/redactor";

const MAX_SECRETS = 32;
const MAX_LEAD_CHARACTERS = 4000;
const NAMES_KEY = /authorization|api[-_]?key/i;
/** What people and models wrote starts here, and is not searched. */
const CONVERSATION = /\b(?:messages|input|contents|prompt|tools|system)\\?["']?[:=]/;

/** The credentials of a log's latest requests. A response that is paired with none of them may still quote one. */
export class LoggedSecrets {
  /** Replaced and never changed, since exchanges keep it. */
  latest: readonly string[] | undefined;

  /** `line` is the one in which the request starts, where its headers may be printed too. */
  add(request: RequestRecord, value?: JsonObject, line = ""): void {
    const start = line.slice(0, MAX_LEAD_CHARACTERS);
    const named = findNamedSecrets(start.split(CONVERSATION)[0] ?? "");
    this.keep([...named, ...new Redactor(request, [], value && { parse: () => value }).secrets]);
  }

  /** A line that is no part of a request may still be one of its headers, or the code that sets the key. */
  addLine(line: string): void {
    if (line.length <= MAX_LEAD_CHARACTERS && NAMES_KEY.test(line)) this.keep(findNamedSecrets(line));
  }

  private keep(secrets: readonly string[]): void {
    const { latest = [] } = this;
    const added = [...new Set(secrets)].filter((secret) => !latest.includes(secret));
    if (added.length > 0) this.latest = [...latest, ...added].slice(-MAX_SECRETS);
  }
}
