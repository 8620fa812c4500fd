import type { CallPiece } from "../apis/deltas";
import { JsonScanner } from "../json/scanner";
import { JsonTree } from "../json/tree";
import { MEMOS, type MemoHolder, type MemoList } from "../util/memo";
import { type Call, type CallFlaw, FlawLog } from "./model";
import type { DeltaTrack } from "./track";

export class CallBuilder implements Call, MemoHolder {
  [MEMOS]: MemoList | undefined = undefined;
  id = "";
  type = "";
  name = "";
  namespace?: string;
  restatedArguments?: string;
  readonly flaws = new FlawLog<CallFlaw>();
  readonly wireIndex?: number;
  private readonly scanner = new JsonScanner();
  private jsonTree?: JsonTree;

  constructor(
    readonly position: number,
    readonly event: number,
    readonly args: DeltaTrack,
    first: CallPiece,
  ) {
    this.wireIndex = typeof first.slot === "number" ? first.slot : undefined;
    const required = first.type === "legacy" ? (["name"] as const) : (["id", "type", "name"] as const);
    const missing = required.filter((field) => first[field] === "");
    if (missing.length > 0) this.flaws.note("header-missing", event, missing.join(" "));
  }

  get takesJson(): boolean {
    return this.type !== "custom";
  }

  get json(): JsonScanner {
    if (!this.scanner.fault) this.scanner.push(this.args.text.slice(this.scanner.offset));
    return this.scanner;
  }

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
  absorb({ slot, id, type, name, argumentsType, namespace, hasEmptyName }: CallPiece, event: number): void {
    if (slot === undefined) this.flaws.note("index-missing", event);
    if (argumentsType) this.flaws.note("not-string", event, argumentsType);
    if (hasEmptyName && this.name !== "") this.flaws.note("name-empty", event);
    this.namespace ||= namespace;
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
