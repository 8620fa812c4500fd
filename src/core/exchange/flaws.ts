export interface Flaw {
  event: number;
  detail: string;
  /** How often it came, this first time included. */
  count: number;
}

/** The first sighting of each kind of flaw. A stream that is wrong a million times costs no more than once. */
export class FlawLog<Kind extends string> extends Map<Kind, Flaw> {
  note(kind: Kind, event: number, detail = ""): void {
    const first = this.get(kind);
    if (first) first.count++;
    else this.set(kind, { event, detail, count: 1 });
  }
}
