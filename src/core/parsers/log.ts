export type SpanKind = "reasoning" | "content" | "name" | "arguments" | "marker" | "layout";

/** Offsets count UTF-16 units of the raw text. Ends are exclusive. */
export interface ParsedSpan {
  kind: SpanKind;
  start: number;
  end: number;
}

/** Text that began like a call and was left as text. */
export interface Rejection {
  start: number;
  /** Where it stopped being a call. */
  offset: number;
  reason: string;
  /** The output ends there. */
  cutOff?: true;
}

/** What became of each character. Later text can change the last entries, so read it once the parser has ended. */
export class ParseLog {
  /** In order and without gaps; neighbours differ in kind. */
  readonly spans: ParsedSpan[] = [];
  readonly rejections: Rejection[] = [];

  add(kind: SpanKind, start: number, end: number): void {
    if (start >= end) return;
    const last = this.spans.at(-1);
    if (last?.kind === kind) last.end = end;
    else this.spans.push({ kind, start, end });
  }

  /** Removes and returns all from `offset` on. */
  cut(offset: number): ParsedSpan[] {
    const tail = this.spans.splice(this.spans.findLastIndex(({ start }) => start < offset) + 1);
    const last = this.spans.at(-1);
    if (last && last.end > offset) {
      tail.unshift({ ...last, start: offset });
      last.end = offset;
    }
    return tail;
  }

  /** Gives another kind to the text of kind `from` within a recent range. */
  relabel(start: number, end: number, from: SpanKind, to: SpanKind): void {
    for (const span of this.cut(start)) {
      const border = span.kind === from ? Math.min(Math.max(span.start, end), span.end) : span.start;
      this.add(to, span.start, border);
      this.add(span.kind, border, span.end);
    }
  }

  /** Of several readings of one candidate, the one that got furthest explains it best. */
  reject(rejection: Rejection): void {
    const last = this.rejections.at(-1);
    if (last?.start !== rejection.start) this.rejections.push(rejection);
    else if (rejection.offset > last.offset) this.rejections.splice(-1, 1, rejection);
  }

  /** Another reading made a call of the candidate at `start` after all. */
  accept(start: number): void {
    if (this.rejections.at(-1)?.start === start) this.rejections.pop();
  }
}
