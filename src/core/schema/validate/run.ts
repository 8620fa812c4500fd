import { isObject, type JsonObject, nestsTooDeeply } from "../../json/values";
import { quoted } from "../../util/words";
import { PatternMatcher } from "../matcher";
import { Refs } from "../refs";
import { Check, type CheckContext, type Keyword, type Keywords } from "./check";
import { COMBINATOR_KEYWORDS } from "./combinators";
import { ARRAY_KEYWORDS, OBJECT_KEYWORDS } from "./containers";
import { CONSTANT_KEYWORDS, checkType, NUMBER_KEYWORDS, STRING_KEYWORDS } from "./scalars";
import { DynamicScope } from "./scope";
import { checkUnevaluated } from "./unevaluated";
import type { Value } from "./value";

const MAX_REF_CHAIN = 200;
/** Each scope has checks of its own, and anchors can be combined in exponentially many ways. */
const MAX_SCOPES = 100;

const addCommonKeywords = (own: Keywords): Map<string, Keyword> =>
  new Map(Object.entries({ ...CONSTANT_KEYWORDS, ...COMBINATOR_KEYWORDS, ...own }));

const KEYWORDS_BY_KIND = {
  object: addCommonKeywords(OBJECT_KEYWORDS),
  array: addCommonKeywords(ARRAY_KEYWORDS),
  string: addCommonKeywords(STRING_KEYWORDS),
  number: addCommonKeywords(NUMBER_KEYWORDS),
  boolean: addCommonKeywords({}),
  null: addCommonKeywords({}),
};

const checkOtherMembers = checkUnevaluated("unevaluatedProperties");
const checkOtherItems = checkUnevaluated("unevaluatedItems");

interface Prepared {
  refs: Refs;
  matcher: PatternMatcher;
  tooDeep: boolean;
}

interface LatestCheck {
  turn: number;
  /** Undefined while it is being set up. */
  check: Check | undefined;
}

/** Shared by all calls of a tool, so a slow pattern costs its budget once. */
const prepared = new WeakMap<object, Prepared>();

function prepare(schema: unknown): Prepared {
  const key = isObject(schema) ? schema : {};
  const entry = prepared.get(key) ?? {
    refs: new Refs(key),
    matcher: new PatternMatcher(),
    tooDeep: nestsTooDeeply(key),
  };
  prepared.set(key, entry);
  return entry;
}

/** One validation of one text against one schema. */
export class Run implements CheckContext {
  offset = 0;
  root: Check | undefined;
  readonly unchecked = new Set<string>();

  readonly requirements = new Map<Value, { check: Check; names: readonly string[] }[]>();
  private readonly prepared: Prepared;
  private uncheckedAt = -1;
  private readonly tasks: (() => void)[] = [];
  /** The latest check of each schema. Entries are used again, because clearing the maps for each value is slow. */
  private readonly checks = new Map<DynamicScope, Map<unknown, LatestCheck>>();
  /** Rises whenever another value is checked. */
  private turn = 0;
  private checked: Value | undefined;
  private chain = 0;

  constructor(private readonly schema: unknown) {
    this.prepared = prepare(schema);
  }

  begin(value: Value): Check {
    const { tooDeep } = this.prepared;
    if (tooDeep) this.markUnchecked("The schema nests too deeply to be applied.");
    this.root = this.check(tooDeep || this.schema, value, new DynamicScope());
    return this.root;
  }

  check(schema: unknown, value: Value, outer: DynamicScope): Check {
    if (value !== this.checked) this.turn++;
    this.checked = value;
    const scope = isObject(schema) ? outer.enter(this.prepared.refs.resourceOf(schema)) : outer;
    const latest = this.checks.get(scope)?.get(schema) ?? this.addEntry(schema, scope);
    if (latest?.turn === this.turn && latest.check) return latest.check;
    const check = new Check(this, value, schema, scope);
    if (!latest || latest.turn === this.turn || this.chain === MAX_REF_CHAIN) {
      this.markUnchecked("A $ref was not followed, because it is part of a cycle or of a very long chain.");
      return check;
    }
    latest.turn = this.turn;
    latest.check = undefined;
    this.chain++;
    if (schema === false) check.violate(() => "is not allowed");
    else if (isObject(schema)) this.applyKeywords(check, schema);
    this.chain--;
    latest.check = check;
    return check;
  }

  /** Undefined if there are too many scopes. */
  private addEntry(schema: unknown, scope: DynamicScope): LatestCheck | undefined {
    if (!this.checks.has(scope) && this.checks.size < MAX_SCOPES) this.checks.set(scope, new Map());
    return this.checks.get(scope)?.set(schema, { turn: 0, check: undefined }).get(schema);
  }

  private applyKeywords(check: Check, schema: JsonObject): void {
    const { kind } = check.value;
    const keywords = KEYWORDS_BY_KIND[kind];
    if (this.prepared.refs.ignoresSiblings && typeof schema.$ref === "string") {
      check.demand(this.resolve(schema.$ref, schema));
    } else if (checkType(check, schema)) {
      for (const name in schema) keywords.get(name)?.(check, schema[name], schema);
      // These need the results of all the others, so they come last.
      if (kind === "object") checkOtherMembers(check, schema.unevaluatedProperties, schema);
      if (kind === "array") checkOtherItems(check, schema.unevaluatedItems, schema);
    }
  }

  resolve(ref: string, from: JsonObject): unknown {
    const target = this.prepared.refs.resolve(ref, from);
    if (!target) this.markUnchecked(`$ref ${quoted(ref)} is not in this schema. Remote schemas are not fetched.`);
    return target?.schema;
  }

  matches(pattern: string, text: string): boolean | undefined {
    const result = this.prepared.matcher.test(pattern, text);
    if (result === undefined) this.markUnchecked(`The pattern ${quoted(pattern)} is invalid or takes too long.`);
    return result;
  }

  markUnchecked(reason: string): void {
    this.uncheckedAt = this.offset;
    this.unchecked.add(reason);
  }

  isSureOf(value: Value): boolean {
    return this.uncheckedAt < value.start;
  }

  enqueue(task: () => void): void {
    if (this.tasks.push(task) > 1) return;
    for (const next of this.tasks) next();
    this.tasks.length = 0;
  }
}
