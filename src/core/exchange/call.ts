import { JsonScanner } from "../json/scanner";
import { JsonTree } from "../json/tree";
import type { CallPiece } from "../protocol/deltas";
import { FlawLog } from "./flaws";
import type { Lane } from "./lane";

export type CallFlaw =
  "index-missing" | "index-reused" | "header-missing" | "id-changed" | "name-repeated" | "name-split" | "not-string";

/** One tool call, as the wire gave it. */
export class Call {
  id = "";
  type = "";
  name = "";
  /** What the server gave as the whole arguments at the end, where that is not what it streamed. */
  restatedArguments: string | undefined;
  readonly flaws = new FlawLog<CallFlaw>();
  /** The `index` it was streamed under. */
  readonly wireIndex: number | undefined;
  private readonly scanner = new JsonScanner();
  private jsonTree: JsonTree | undefined;

  constructor(
    /** Among the choice's calls, in order of first appearance. */
    readonly position: number,
    /** Where it opened. */
    readonly event: number,
    readonly args: Lane,
    first: CallPiece,
  ) {
    this.wireIndex = typeof first.slot === "number" ? first.slot : undefined;
    const required = first.type === "legacy" ? (["name"] as const) : (["id", "type", "name"] as const);
    const missing = required.filter((field) => first[field] === "");
    if (missing.length > 0) this.flaws.note("header-missing", event, missing.join(" "));
  }

  /** A `custom` tool takes free text, not JSON. */
  get takesJson(): boolean {
    return this.type !== "custom";
  }

  /** The state of the arguments so far as JSON. Each character is scanned once, when first asked about. */
  get json(): JsonScanner {
    if (!this.scanner.fault) this.scanner.push(this.args.text.slice(this.scanner.offset));
    return this.scanner;
  }

  /** The positions of the values in the arguments, which only views need. */
  get tree(): JsonTree {
    this.jsonTree ??= new JsonTree(this.args.text);
    return this.jsonTree.update();
  }

  /** Whether a piece at this call's index is in truth the start of another call. */
  isReplacedBy({ slot, id, name }: CallPiece): boolean {
    if (typeof slot === "object" || (id === "" && name === "")) return false;
    const otherId = id !== "" && id !== this.id;
    const otherName = name !== "" && name !== this.name;
    if (slot === undefined) return (otherId && this.id !== "") || (otherName && this.name !== "");
    return name !== "" && (otherId || otherName) && this.json.status === "complete";
  }

  /** Takes in all of a piece but its arguments. */
  absorb({ slot, id, type, name, argumentsType }: CallPiece, event: number): void {
    if (slot === undefined) this.flaws.note("index-missing", event);
    if (argumentsType) this.flaws.note("not-string", event, argumentsType);
    this.type ||= type;
    this.id ||= id;
    if (id !== "" && id !== this.id) this.flaws.note("id-changed", event, id);
    if (name === "") return;
    if (name === this.name) this.flaws.note("name-repeated", event);
    else {
      if (this.name !== "") this.flaws.note("name-split", event, name);
      this.name += name;
    }
  }
}
