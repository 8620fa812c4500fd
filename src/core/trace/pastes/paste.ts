import { counted } from "../../util/words";
import { LineSplitter } from "../lines";
import { headOf } from "../sources";
import { OtherForm, type Source, type TraceSink } from "../types";
import { Router } from "./router";
import { PasteScanner } from "./scanner";
import { Screen } from "./screen";
import { Sifter } from "./sifter";
import type { Find } from "./types";

const UNRELATED = "This line holds no part of an answer.";

/** Reads text that a program printed or a terminal showed: lines, then finds, then answers. */
export async function readPaste(source: Source, sink: TraceSink): Promise<void> {
  const notes = new Notes();
  const note = (line: number, reason: string): void => notes.add(line, reason);
  /** Why the paste is of no use, should it hold no answer. */
  let failure: string | undefined;
  const router = new Router(sink, (id) => sifter.comesAgain(id));
  const sifter: Sifter = new Sifter({
    note,
    add(find: Find): void {
      if (find.kind === "gap" && find.damage) {
        const { line, cause } = find.damage;
        note(line, `The value that begins here cannot be read: ${cause}.`);
        failure ??= `The value that begins at line ${line} cannot be read: ${cause}.`;
      } else if (find.kind === "request" && find.origin === "command") {
        failure ??= `Line ${find.line} holds a command, but no answer of a chat, completions or Responses API follows.`;
      }
      router.add(find);
    },
  });
  const scanner = new PasteScanner({
    add: (find) => sifter.add(find),
    note,
    passOver: (line) => note(line, UNRELATED),
  });
  const screen = new Screen(await headOf(source), (text, line) => scanner.line(text, line));
  const lines = new LineSplitter((text, _start, _end, line) => screen.line(text, line));
  try {
    for await (const piece of source.pieces()) lines.push(piece);
    lines.end();
  } finally {
    for (const stage of [screen, scanner, sifter, router]) stage.end();
    if (!router.isEmpty) notes.report(sink);
  }
  if (router.isEmpty) throw new OtherForm(failure);
}

/** Each reason is told once, at its first line. */
class Notes {
  private readonly reasons = new Map<string, { first: number; last: number; count: number }>();

  add(line: number, reason: string): void {
    const known = this.reasons.get(reason);
    if (!known) this.reasons.set(reason, { first: line, last: line, count: 1 });
    else if (line !== known.last) Object.assign(known, { last: line, count: known.count + 1 });
  }

  report(sink: TraceSink): void {
    for (const [reason, { first, last, count }] of [...this.reasons].sort(([, a], [, b]) => a.first - b.first)) {
      sink.skip(first, count > 1 ? `${reason} (${counted(count, "time")}, up to line ${last})` : reason);
    }
  }
}
