import { jsonEqual } from "../json/values";
import { UserError } from "../util/errors";
import { documentFinding, ToolSet } from "./lint";
import type { SchemaFinding } from "./lint/rule";
import { NOT_REQUIRED } from "./rules/strict";
import { readSource, syntaxOf } from "./source/read";
import { applyEdits, rewrite, type TextEdit } from "./source/rewrite";
import { Locator, NOTHING, SourceError, type SourceNode, type Span, type Syntax } from "./source/tree";
import type { Target } from "./targets";

/** One fix can uncover another. Real files settle in a handful of rounds. */
const MAX_ROUNDS = 100;

export type PlacedFinding = SchemaFinding & Span;

/** Tool definitions as written: findings with their places, and fixes as edits of the text. */
export class ToolsFile {
  readonly toolSet: ToolSet;
  /** Why nothing could be checked. */
  readonly problem: PlacedFinding | undefined;
  private readonly syntax: Syntax;
  private readonly root: SourceNode = NOTHING;
  private readonly locator: Locator;

  constructor(
    readonly text: string,
    private readonly fileName: string,
  ) {
    this.syntax = syntaxOf(fileName, text);
    try {
      this.root = readSource(text, this.syntax);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      const { rule, message, offset } = error;
      this.problem = { ...documentFinding(rule, message), start: offset, end: Math.min(offset + 1, text.length) };
    }
    this.locator = new Locator(this.root);
    this.toolSet = new ToolSet(this.root.value);
    this.problem ??= this.toolSet.problem && this.place(this.toolSet.problem);
  }

  /** In the order of the text. */
  findings(target: Target): PlacedFinding[] {
    if (this.problem) return [this.problem];
    const placed = this.toolSet.findings(target).map((finding) => this.place(finding));
    // What a YAML alias repeats is written, and so reported, once.
    const distinct = new Map(placed.reverse().map((finding) => [`${finding.start} ${finding.message}`, finding]));
    return [...distinct.values()].reverse().sort((a, b) => a.start - b.start);
  }

  place(finding: SchemaFinding): PlacedFinding {
    return { ...finding, ...this.locator.locate(finding.path) };
  }

  /** The edits of one finding's fix, safe or not. */
  fix(finding: SchemaFinding, target: Target): TextEdit[] {
    const isSame = ({ rule, path, message }: SchemaFinding): boolean =>
      rule === finding.rule && message === finding.message && jsonEqual(path, finding.path);
    return this.editsOf(({ toolSet }) => toolSet.findings(target).find(isSame)?.fix?.apply());
  }

  /** The edits of every safe fix, and of those that they uncover. */
  fixAll(target: Target): TextEdit[] {
    return this.editsOf(({ root }) => settle(root.value, target, ({ fix }) => fix?.safe === true));
  }

  /** As `fixAll` for OpenAI's strict mode. It also makes optional properties nullable, and sets `strict: true`. */
  makeStrict(): TextEdit[] {
    return this.editsOf(({ root, toolSet }) => {
      for (const { shape, definition } of toolSet.tools) if (shape !== "bare") definition.strict = true;
      settle(root.value, "openai-strict", ({ fix, rule }) => fix?.safe === true || rule === NOT_REQUIRED);
    });
  }

  edited(edits: readonly TextEdit[]): ToolsFile {
    return edits.length === 0 ? this : new ToolsFile(applyEdits(this.text, edits), this.fileName);
  }

  /** Lets `change` work on the value of a fresh copy, and reads the edited text back to be sure that it says the same. */
  private editsOf(change: (copy: ToolsFile) => void): TextEdit[] {
    if (this.problem) return [];
    const copy = new ToolsFile(this.text, this.fileName);
    const edits = rewrite(this.text, this.syntax, copy.root, () => change(copy));
    if (edits.length === 0) return edits;
    const result = this.edited(edits);
    // A change to an anchor rightly reaches every mapping that merges it.
    const hasMerges = this.syntax === "yaml" && this.text.includes("<<:");
    if (!result.problem && (hasMerges || jsonEqual(result.root.value, copy.root.value))) return edits;
    throw new UserError(
      "The fix cannot be written into this text without changing something else, so nothing was changed.",
    );
  }
}

/** Applies the wanted fixes until none is left, the safe ones first. */
function settle(document: unknown, target: Target, isWanted: (finding: SchemaFinding) => boolean): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const due = new ToolSet(document).findings(target).filter((finding) => finding.fix && isWanted(finding));
    if (due.length === 0) return;
    const safe = due.filter(({ fix }) => fix?.safe);
    const changed = new Set<unknown>();
    for (const { fix, subject = fix } of safe.length > 0 ? safe : due) {
      if (!changed.has(subject)) fix?.apply();
      changed.add(subject);
    }
  }
}
