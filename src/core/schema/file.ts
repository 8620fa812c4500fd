import { jsonEqual } from "../json/values";
import { UserError } from "../util/errors";
import { formatNumber } from "../util/words";
import { documentFinding, ToolSet } from "./lint";
import type { SchemaFinding } from "./lint/rule";
import { MAX_CHARACTERS, TOO_LARGE } from "./rules/file";
import { NOT_REQUIRED } from "./rules/strict";
import { readJson } from "./source/json";
import { applyEdits, rewrite, type TextEdit } from "./source/rewrite";
import { Locator, NOTHING, SourceError, type SourceNode, type SourceSpan, type Syntax } from "./source/tree";
import { readYaml } from "./source/yaml";
import type { SchemaTarget } from "./targets";

/** One fix can uncover another. Real files settle in a handful of rounds. */
const MAX_ROUNDS = 100;

export type PlacedFinding = SchemaFinding & SourceSpan;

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
  findings(target: SchemaTarget): PlacedFinding[] {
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
  fix(finding: SchemaFinding, target: SchemaTarget): TextEdit[] {
    const isSame = ({ rule, path, message }: SchemaFinding): boolean =>
      rule === finding.rule && message === finding.message && jsonEqual(path, finding.path);
    return this.editsOf(({ toolSet }) => toolSet.findings(target).find(isSame)?.fix?.apply());
  }

  /** The edits of every safe fix, and of those that they uncover. */
  fixAll(target: SchemaTarget): TextEdit[] {
    return this.editsOf(({ root }) => settle(root.value, target, ({ fix }) => fix?.safe === true));
  }

  /** As `fixAll` for OpenAI's strict mode. It also makes optional properties nullable, and sets `strict: true`. */
  makeStrict(): TextEdit[] {
    return this.editsOf(({ root, toolSet }) => {
      for (const { shape, definition } of toolSet.tools) if (shape !== "bare") definition.strict = true;
      settle(root.value, "openai-strict", ({ fix, rule }) => fix?.safe === true || rule === NOT_REQUIRED);
    });
  }

  applyChange(edits: readonly TextEdit[]): ToolsFile {
    return edits.length === 0 ? this : new ToolsFile(applyEdits(this.text, edits), this.fileName);
  }

  /** Lets `change` work on the value of a fresh copy, and reads the edited text back to be sure that it says the same. */
  private editsOf(change: (copy: ToolsFile) => void): TextEdit[] {
    if (this.problem) return [];
    const copy = new ToolsFile(this.text, this.fileName);
    const edits = rewrite(this.text, this.syntax, copy.root, () => change(copy));
    if (edits.length === 0) return edits;
    const result = this.applyChange(edits);
    // A change to an anchor rightly reaches every mapping that merges it.
    const hasMerges = this.syntax === "yaml" && this.text.includes("<<:");
    if (!result.problem && (hasMerges || jsonEqual(result.root.value, copy.root.value))) return edits;
    throw new UserError(
      "The fix cannot be written into this text without changing something else, so nothing was changed.",
    );
  }
}

/** Applies the wanted fixes until none is left, the safe ones first. */
function settle(document: unknown, target: SchemaTarget, isWanted: (finding: SchemaFinding) => boolean): void {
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

/** By the file's name, or where that says nothing, by how the text starts. */
function syntaxOf(fileName: string, text: string): Syntax {
  if (/\.ya?ml$/i.test(fileName)) return "yaml";
  return /\.jsonc?$/i.test(fileName) || /^\s*[[{/]/.test(text) ? "json" : "yaml";
}

/** Throws a SourceError if the text cannot be read. */
export function readSource(text: string, syntax: Syntax): SourceNode {
  if (text.length > MAX_CHARACTERS) {
    throw new SourceError(TOO_LARGE, `The text has over ${formatNumber(MAX_CHARACTERS)} characters.`, 0);
  }
  return syntax === "json" ? readJson(text) : readYaml(text);
}
